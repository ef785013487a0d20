/**
 * The admission policy that ties a kubelet's certificate request to its Node. The approver checks only that a name
 * matches a pattern and that an address is in a range, so by itself it would give one node the certificate of another.
 *
 * The API server's CEL has no base64 and no X.509, so the policy decodes the request itself. It reads only the form that
 * a kubelet writes, and refuses any other.
 */
import type { ChartValues } from "../../../config/schema/chart-values.js";
import type { Ranges } from "../../model.js";

const NAME = "keelson-kubelet-certificates";
const apiVersion = "admissionregistration.k8s.io/v1";

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/** The characters by their codes. A line feed is `~`, and any character that PEM and DNS names lack is `?`. */
const ASCII = Array.from({ length: 128 }, (_, code) =>
  String.fromCharCode(code)
    .replace(/[^A-Za-z\d+/=. \n-]/, "?")
    .replace("\n", "~"),
).join("");

/** Decodes base64 into a string, in which `show` has written each byte. Padding becomes bytes of zero. */
function decoded(text: string, show: (byte: string) => string): string {
  const digits = [262_144, 4096, 64, 1].map(
    (weight, index) => `variables.base64.indexOf(q.charAt(${index})) * ${weight}`,
  );
  const bytes = ["n / 65536", "n / 256 % 256", "n % 256"].map(show);
  return `${text}.replace('=', 'A').findAll('....').map(q, ${digits.join(" + ")}).map(n, ${bytes.join(" + ")}).join('')`;
}

// In these patterns, DER is written as decimal bytes, each followed by a dot.
const BYTE = "[0-9]+[.]";
const LENGTH = `(129[.]${BYTE}|([0-9]{1,2}|1[01][0-9]|12[0-7])[.])`;
const SUBJECT_ALT_NAME = ".6.3.85.29.17.";
/** An OCTET STRING that holds a SEQUENCE of at most 255 bytes. */
const HEADER = `^4[.]${LENGTH}48[.]${LENGTH}`;
const IP_ADDRESS = "135.4.";
const DNS_NAME = "130.";
const ENTRY = `135[.]4[.](${BYTE}){4}|130[.]${BYTE}((4[568-9]|5[0-7]|9[7-9]|1[01][0-9]|12[0-2])[.])+`;

const VARIABLES = {
  base64: `'${BASE64}'`,
  ascii: `'${ASCII}'`,
  pem: decoded("string(dyn(object.spec.request))", (byte) => `variables.ascii.charAt(${byte})`),
  der: decoded("variables.pem.split('-----')[2].replace('~', '')", (byte) => `string(${byte}) + '.'`),
  parts: `variables.der.split('${SUBJECT_ALT_NAME}')`,
  header: `variables.parts[1].find('${HEADER}')`,
  length: "variables.header.split('.')[size(variables.header.split('.')) - 2]",
  sequence: `variables.parts[1].substring(size(variables.header)).find('^(${BYTE}){' + variables.length + '}')`,
  entries: `variables.sequence.findAll('${ENTRY}')`,
  ips: `variables.entries.filter(e, e.startsWith('${IP_ADDRESS}')).map(e, e.substring(${IP_ADDRESS.length}, size(e) - 1))`,
  nameBytes: `variables.entries.filter(e, e.startsWith('${DNS_NAME}')).map(e, e.findAll('[0-9]+').map(b, int(b)))`,
  names: "variables.nameBytes.map(bytes, bytes.map(b, variables.ascii.charAt(b % 128)).join('').substring(2))",
  requested: "variables.names + variables.ips",
  held: "[params.metadata.name] + params.?status.?addresses.orValue([]).map(a, a.address)",
  isRequester: "object.spec.username == 'system:node:' + params.metadata.name",
};

/** The extension's id must occur once, so that no other field can pose as the extension. */
const IS_READABLE = [
  "variables.pem.matches('^-----BEGIN CERTIFICATE REQUEST-----~[A-Za-z0-9+/=~]+-----END CERTIFICATE REQUEST-----~[?]{0,2}$')",
  "size(variables.parts) == 2",
  "variables.header != ''",
  "size(variables.ips) > 0",
  "variables.entries.join('') == variables.sequence",
  "variables.nameBytes.all(bytes, bytes[1] == size(bytes) - 2)",
].join(" && ");

/**
 * The policy and its binding. They judge the approvals of `approver`, a user name, and not the requests: kubelets make
 * their first requests before the policy exists, and an administrator's own approvals are not Keelson's concern.
 */
export function kubeletRequestPolicy(approver: string, { pods, services }: Ranges): ChartValues[] {
  const reserved = [services, pods, "127.0.0.0/8"].map((range) => `cidr('${range}').containsIP(a)`).join(" || ");
  const spec = {
    failurePolicy: "Fail",
    paramKind: { apiVersion: "v1", kind: "Node" },
    matchConstraints: {
      resourceRules: [
        {
          apiGroups: ["certificates.k8s.io"],
          apiVersions: ["v1"],
          operations: ["UPDATE"],
          resources: ["certificatesigningrequests/approval"],
        },
      ],
    },
    matchConditions: [
      { name: "by-the-approver", expression: `request.userInfo.username == '${approver}'` },
      { name: "approves", expression: "object.?status.?conditions.orValue([]).exists(c, c.type == 'Approved')" },
    ],
    variables: Object.entries(VARIABLES).map(([name, expression]) => ({ name, expression })),
    validations: [
      { expression: IS_READABLE, message: "The request is not in the form that a kubelet writes." },
      {
        expression: `!variables.ips.exists(a, ${reserved})`,
        message: "The request has the address of a Service or a pod, or a loopback address.",
      },
      {
        expression: "!variables.isRequester || variables.requested.all(one, one in variables.held)",
        messageExpression:
          "'The Node ' + params.metadata.name + ' does not have ' + variables.requested.filter(one, !(one in variables.held)).join(', ')",
      },
      {
        expression: "variables.isRequester || !variables.requested.exists(one, one in variables.held)",
        messageExpression:
          "'Another Node, ' + params.metadata.name + ', has ' + variables.requested.filter(one, one in variables.held).join(', ')",
      },
    ],
  };
  // With an empty selector, the API server evaluates the policy once for each Node.
  const paramRef = { selector: {}, parameterNotFoundAction: "Deny" };
  return [
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata: { name: NAME }, spec },
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata: { name: NAME },
      spec: { policyName: NAME, paramRef, validationActions: ["Deny"] },
    },
  ];
}
