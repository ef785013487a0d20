import { GetBucketPolicyCommand, GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { Bucket } from "./bucket.js";
import { type AwsAccess, clientFor, unless } from "./client.js";

/** The SDK has no anonymous mode. These credentials are never sent, because the signer leaves each request as it is. */
const UNSIGNED = {
  credentials: { accessKeyId: "anonymous", secretAccessKey: "anonymous" },
  signer: { sign: <Request>(request: Request) => Promise.resolve(request) },
};

/** The bucket with the discovery documents of kubeadm's token issuer. */
export class IssuerBucket extends Bucket {
  readonly #access: AwsAccess;

  constructor(access: AwsAccess, name: ConstructorParameters<typeof Bucket>[1]) {
    super(access, name);
    this.#access = access;
  }

  /** Reads an object as STS does, without credentials. To such a reader a missing object looks like a forbidden one. */
  async readAnonymously(Key: string): Promise<string | undefined> {
    const client = clientFor(S3Client, { ...this.#access, ...UNSIGNED });
    const request = client.send(new GetObjectCommand({ Bucket: this.name, Key }));
    return (await unless(request, "AccessDenied", "NoSuchBucket", "NoSuchKey"))?.Body?.transformToString();
  }

  async hasPolicy(): Promise<boolean> {
    const request = this.client.send(new GetBucketPolicyCommand(this.own));
    return (await unless(request, "NoSuchBucket", "NoSuchBucketPolicy")) !== undefined;
  }
}
