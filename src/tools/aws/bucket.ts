import * as s3 from "@aws-sdk/client-s3";

import { type AwsAccess, clientFor, collect, tagsOf, unless } from "./client.js";

/** One of the cluster's buckets. A bucket that does not exist reads as empty. */
export class Bucket {
  readonly name: string;
  protected readonly client: s3.S3Client;
  /** Anyone can create a bucket with this name, so every request names the account that must own it. */
  protected readonly own: { Bucket: string; ExpectedBucketOwner: string };

  constructor(access: AwsAccess, name: readonly [start: string, account: string, end: string]) {
    const [, account] = name;
    this.name = name.join("");
    this.client = clientFor(s3.S3Client, access);
    this.own = { Bucket: this.name, ExpectedBucketOwner: account };
  }

  async tags(): Promise<Record<string, string | undefined>> {
    const request = this.client.send(new s3.GetBucketTaggingCommand(this.own));
    return tagsOf((await unless(request, "NoSuchBucket", "NoSuchTagSet"))?.TagSet);
  }

  async isVersioned(): Promise<boolean> {
    const request = this.client.send(new s3.GetBucketVersioningCommand(this.own));
    return (await unless(request, "NoSuchBucket"))?.Status === "Enabled";
  }

  async keys(): Promise<string[]> {
    const listing = collect(
      s3.paginateListObjectsV2({ client: this.client }, { ...this.own }),
      (page) => page.Contents,
    );
    return ((await unless(listing, "NoSuchBucket")) ?? []).flatMap(({ Key }) => Key ?? []);
  }

  async read(Key: string): Promise<string | undefined> {
    const request = this.client.send(new s3.GetObjectCommand({ ...this.own, Key }));
    return (await unless(request, "NoSuchBucket", "NoSuchKey"))?.Body?.transformToString();
  }

  async write(Key: string, Body: string | Buffer, ContentType?: string): Promise<void> {
    await this.client.send(new s3.PutObjectCommand({ ...this.own, Key, Body, ContentType }));
  }

  async remove(Key: string): Promise<void> {
    await this.client.send(new s3.DeleteObjectCommand({ ...this.own, Key }));
  }
}
