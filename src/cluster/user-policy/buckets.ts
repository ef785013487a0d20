/** Without `s3:ListBucket`, S3 answers a read of a missing object with 403 instead of 404. Every bucket has it. */
import { hasIssuer, issuerBucket } from "../issuer.js";
import type { AwsCluster } from "../model.js";
import { actionsOf, type Grant, grant, literal, OWN_ACCOUNT, when } from "./grant.js";

const s3 = (...names: string[]): string[] => actionsOf("s3", ...names);

const OWN_BUCKET = [
  ...s3("CreateBucket", "DeleteBucket", "GetBucketVersioning", "GetLifecycleConfiguration", "ListBucket"),
  ...s3(
    "ListBucketVersions",
    "PutBucketTagging",
    "PutBucketVersioning",
    "DeleteObjectVersion",
    "GetObject",
    "PutObject",
  ),
];

const BACKUPS = [...OWN_BUCKET, ...s3("GetObjectVersion", "PutLifecycleConfiguration")];

/** The provider reads every setting of its bucket, and falls back on PutBucketTagging where S3 lacks TagResource. */
const DECLARED = [
  ...OWN_BUCKET,
  ...s3("DeleteObject", "ListTagsForResource", "PutBucketPublicAccessBlock", "TagResource", "UntagResource"),
  ...[
    "Acl",
    "CORS",
    "Logging",
    "ObjectLockConfiguration",
    "Policy",
    "PublicAccessBlock",
    "RequestPayment",
    "Tagging",
    "Website",
  ].map((setting) => `s3:GetBucket${setting}`),
  ...s3("GetAccelerateConfiguration", "GetEncryptionConfiguration", "GetReplicationConfiguration"),
];

const ISSUER = [...DECLARED, ...s3("DeleteBucketPolicy", "PutBucketPolicy")];

export function bucketGrants(cluster: AwsCluster): Grant[] {
  const { aws, names, state, edges, controlPlane } = cluster;
  const arn = (path: string): string => `arn:${aws.partition.id}:s3:::${path}`;
  const whole = (name: readonly string[]): string[] => [arn(name.join("")), arn(`${name.join("")}/*`)];
  return [
    ...grant("Backups", when(controlPlane, ...BACKUPS), whole(names.backupBucket(OWN_ACCOUNT, aws.region))),
    ...grant("EdgeBucket", when(edges.length > 0, ...DECLARED), whole(names.bucket(OWN_ACCOUNT, aws.region))),
    ...grant("IssuerBucket", when(hasIssuer(cluster), ...ISSUER), whole(issuerBucket(cluster, OWN_ACCOUNT))),
    ...grant("ReadPublicAccess", when(hasIssuer(cluster), ...s3("GetAccountPublicAccessBlock")), ["*"]),
    ...(state
      ? grant("State", s3("DeleteObject", "GetObject", "ListBucket", "PutObject"), [
          arn(state.bucket),
          arn(`${state.bucket}/${literal(state.folder)}/*`),
        ])
      : []),
  ];
}
