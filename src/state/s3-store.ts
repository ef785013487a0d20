import { DeleteObjectCommand, GetObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import type { S3State } from "../cluster/model.js";
import { failure } from "../errors.js";
import { type AwsSettings, clientFor, isAwsError, unless } from "../tools/aws/client.js";
import type { Store } from "./store.js";

export function s3Store({ bucket, region, folder }: S3State, settings: AwsSettings): Store {
  const client = clientFor(S3Client, { ...settings, region });
  const at = (name: string) => ({ Bucket: bucket, Key: `${folder}/${name}` });
  const explain = (error: unknown): never => {
    if (!isAwsError(error, "NoSuchBucket", "PermanentRedirect")) throw error;
    const hint = "Create the bucket with versioning enabled, or fix state.s3 in the cluster file.";
    throw failure("wrong-location", `The state bucket ${bucket} does not exist in ${region}`, hint);
  };
  return {
    location: `s3://${bucket}/${folder}`,
    async read(name) {
      const object = await unless(client.send(new GetObjectCommand(at(name))), "NoSuchKey").catch(explain);
      return object?.Body && Buffer.from(await object.Body.transformToByteArray());
    },
    async write(name, Body) {
      await client.send(new PutObjectCommand({ ...at(name), Body })).catch(explain);
    },
    async create(name, Body) {
      const request = client.send(new PutObjectCommand({ ...at(name), Body, IfNoneMatch: "*" }));
      return (await unless(request, "PreconditionFailed", "ConditionalRequestConflict").catch(explain)) !== undefined;
    },
    async remove(name) {
      await client.send(new DeleteObjectCommand(at(name))).catch(explain);
    },
  };
}
