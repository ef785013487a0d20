/** The changes that amazon-eks-pod-identity-webhook makes to a pod whose ServiceAccount has a role. */

/** An entry of the webhook's ConfigMap. */
export interface RoleEntry {
  readonly RoleARN: string;
  readonly Audience: string;
  readonly UseRegionalSTS?: boolean;
  readonly TokenExpiration?: number;
}

type Named = readonly { readonly name: string }[];

interface Container {
  readonly name: string;
  readonly env?: Named;
  readonly volumeMounts?: Named;
}

export interface AdmittedPod {
  readonly metadata: { readonly annotations?: Readonly<Record<string, string>> };
  readonly spec: {
    readonly serviceAccountName?: string;
    readonly containers: readonly Container[];
    readonly initContainers?: readonly Container[];
    readonly volumes?: Named;
  };
}

const VOLUME = "aws-iam-token";
const DIRECTORY = "/var/run/secrets/eks.amazonaws.com/serviceaccount";
const SECONDS = { shortest: 600, usual: 86_400 };

/** Returns a JSON patch. A container that sets one variable of a group gets none of that group. */
export function podPatch({ metadata, spec }: AdmittedPod, entry: RoleEntry, region: string | undefined): object[] {
  const annotation = (name: string): string => metadata.annotations?.[`eks.amazonaws.com/${name}`] ?? "";
  const groups = [
    ...(entry.UseRegionalSTS ? [{ AWS_STS_REGIONAL_ENDPOINTS: "regional" }] : []),
    ...(region ? [{ AWS_DEFAULT_REGION: region, AWS_REGION: region }] : []),
    { AWS_ROLE_ARN: entry.RoleARN, AWS_WEB_IDENTITY_TOKEN_FILE: `${DIRECTORY}/token` },
  ];
  const withRole = (container: Container): Container => {
    const { name, env = [], volumeMounts } = container;
    const lacking = groups.filter((group) => !env.some((variable) => variable.name in group));
    if (lacking.length === 0 || annotation("skip-containers").split(",").includes(name)) return container;
    const added = lacking.flatMap(Object.entries).map(([name, value]) => ({ name, value }));
    const mount = { name: VOLUME, readOnly: true, mountPath: DIRECTORY };
    return { ...container, env: [...env, ...added], volumeMounts: including(volumeMounts, mount) };
  };
  const asked = annotation("token-expiration");
  const expirationSeconds = /^\d+$/.test(asked)
    ? Math.max(Number(asked), SECONDS.shortest)
    : entry.TokenExpiration || SECONDS.usual;
  const serviceAccountToken = { audience: entry.Audience, expirationSeconds, path: "token" };
  const volume = { name: VOLUME, projected: { sources: [{ serviceAccountToken }] } };
  const fields = {
    volumes: including(spec.volumes, volume),
    containers: spec.containers.map(withRole),
    initContainers: spec.initContainers?.map(withRole),
  };
  return Object.entries(fields).flatMap(([field, value]) =>
    value ? { op: "add", path: `/spec/${field}`, value } : [],
  );
}

function including(list: Named | undefined = [], item: Named[number]): Named {
  return list.some(({ name }) => name === item.name) ? list : [...list, item];
}
