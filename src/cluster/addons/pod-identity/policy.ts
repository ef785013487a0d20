/** The MutatingAdmissionPolicy with which the API server itself gives pods their tokens and variables. */
import type { ChartValues } from "../../../config/schema/chart-values.js";
import { ACCOUNT_OF_POD, type Injection, matchersOf, POD_CREATION, TOKEN } from "./injection.js";

/** JSON's strings, and its lists and mappings of them, are also CEL's. */
const literal = (value: unknown): string => JSON.stringify(value, null, 2);

const annotation = (name: string): string => `object.metadata.?annotations[?"eks.amazonaws.com/${name}"].orValue("")`;

/** CEL's mappings have one type of value, unless each value is marked as dynamic. */
const containersIn = (field: string): string => `object.spec.?${field}.orValue([]).transformList(index, one, {
  "path": dyn("/spec/${field}/" + string(index)),
  "name": dyn(one.?name.orValue("")),
  "env": dyn(one.?env.orValue([]).map(variable, variable.?name.orValue(""))),
  "mounted": dyn(one.?volumeMounts.orValue([]).map(mount, mount.?name.orValue(""))),
  "paths": dyn(one.?volumeMounts.orValue([]).map(mount, mount.?mountPath.orValue("")))
})`;

/** A container that sets one variable of a group gets none of that group. The values are CEL. */
function variableGroups(region: string): Record<string, string>[] {
  return [
    { AWS_STS_REGIONAL_ENDPOINTS: literal("regional") },
    { AWS_DEFAULT_REGION: literal(region), AWS_REGION: literal(region) },
    { AWS_ROLE_ARN: "variables.role", AWS_WEB_IDENTITY_TOKEN_FILE: literal(`${TOKEN.directory}/${TOKEN.file}`) },
  ];
}

const lacks = (group: Record<string, string>): string =>
  `!one.env.exists(name, name in ${JSON.stringify(Object.keys(group))})`;

const add = (path: string, value: string): string => `JSONPatch{op: "add", path: ${path}, value: ${value}}`;

const addToContainers = (condition: string, path: string, value: string): string =>
  `variables.containers.map(one, ${condition},\n  ${add(`one.path + "${path}"`, value)})`;

function containerPatches(groups: readonly Record<string, string>[]): string[] {
  const [volume, directory] = [literal(TOKEN.volume), literal(TOKEN.directory)];
  return [
    addToContainers("size(one.env) == 0", "/env", "[]"),
    ...groups.flatMap((group) =>
      Object.entries(group).map(([name, value]) =>
        addToContainers(lacks(group), "/env/-", `{"name": "${name}", "value": ${value}}`),
      ),
    ),
    addToContainers("size(one.mounted) == 0", "/volumeMounts", "[]"),
    addToContainers(
      `!(${volume} in one.mounted) && !(${directory} in one.paths)`,
      "/volumeMounts/-",
      `{"name": dyn(${volume}), "mountPath": dyn(${directory}), "readOnly": dyn(true)}`,
    ),
  ];
}

function volumePatches(): string[] {
  const token = `{"audience": dyn("${TOKEN.audience}"), "path": dyn("${TOKEN.file}"), "expirationSeconds": dyn(variables.seconds)}`;
  const volume = `{"name": dyn("${TOKEN.volume}"), "projected": dyn({"sources": [{"serviceAccountToken": ${token}}]})}`;
  return [
    `(size(variables.volumes) > 0 ? [] : [${add('"/spec/volumes"', "[]")}])`,
    `("${TOKEN.volume}" in variables.volumes ? [] : [${add('"/spec/volumes/-"', volume)}])`,
  ];
}

/** A JSON patch only appends, whereas an apply configuration would refuse a pod that repeats a variable. */
export function admissionPolicy(injection: Injection, apiVersion: string): ChartValues[] {
  const { name, region, roles } = injection;
  const { selectors, admission } = matchersOf(injection);
  const groups = variableGroups(region);
  const variables = {
    role: `${literal(roles)}[${ACCOUNT_OF_POD}]`,
    skipped: `${annotation("skip-containers")}.split(",")`,
    expiration: annotation("token-expiration"),
    // Kubernetes issues no token for less than ten minutes.
    seconds: `variables.expiration.matches("^[0-9]{1,9}$") ? [int(variables.expiration), 600].max() : ${TOKEN.seconds}`,
    volumes: `object.spec.?volumes.orValue([]).map(volume, volume.?name.orValue(""))`,
    all: `${containersIn("initContainers")} + ${containersIn("containers")}`,
    containers: `variables.all.filter(one, !(one.name in variables.skipped) && (\n  ${groups.map(lacks).join(" ||\n  ")}))`,
  };
  const expression = [...containerPatches(groups), ...volumePatches()].join(" +\n");
  const spec = {
    matchConstraints: { resourceRules: [POD_CREATION], ...selectors },
    ...admission,
    // The API server's own error explains a pod without containers better.
    matchConditions: [
      ...admission.matchConditions,
      { name: "has-containers", expression: "object.spec.containers != null" },
    ],
    variables: Object.entries(variables).map(([name, expression]) => ({ name, expression })),
    mutations: [{ patchType: "JSONPatch", jsonPatch: { expression } }],
  };
  return [
    { apiVersion, kind: "MutatingAdmissionPolicy", metadata: { name }, spec },
    { apiVersion, kind: "MutatingAdmissionPolicyBinding", metadata: { name }, spec: { policyName: name } },
  ];
}
