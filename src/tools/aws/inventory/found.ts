import { type Names, TAG } from "../../../cluster/names.js";
import { type AwsAccess, tagsOf } from "../client.js";

/** Something in the account that carries a cluster's tag, or belongs to something that does. */
export interface Found {
  /** OpenTofu's name for its kind. */
  readonly type: string;
  /** What `tofu import` takes. */
  readonly id: string;
  readonly owner: string | undefined;
  /** Absent on what OpenTofu did not make itself, such as a pool's machines. */
  readonly address: string | undefined;
  /** The state knows it by another id. */
  readonly derived?: true;
}

type TagList = readonly { Key?: string; Value?: string }[] | undefined;

/** Where to look, and for whose things. */
export class Search {
  readonly access: AwsAccess;
  readonly cluster: string;
  readonly names: Names;

  constructor(access: AwsAccess, { name, names }: { name: string; names: Names }) {
    this.access = access;
    this.cluster = name;
    this.names = names;
  }

  get filters(): { Name: string; Values: string[] }[] {
    return [{ Name: `tag:${TAG.cluster}`, Values: [this.cluster] }];
  }

  tagged(type: string, id: string | undefined, tags: TagList): Found[] {
    return this.owned(type, id ?? "", tagsOf(tags));
  }

  owned(type: string, id: string, tags: Readonly<Record<string, string | undefined>> = {}): Found[] {
    // What a controller in the cluster made is in no state.
    if (tags[TAG.cluster] !== this.cluster || tags[TAG.madeBy]) return [];
    const address = tags[TAG.address];
    return [{ type, id, owner: tags[TAG.owner], address: address?.startsWith(`${type}.`) ? address : undefined }];
  }
}

/** A resource without tags, which has the name of its parent. */
export function derive(parent: Found, type: string, id: string): Found {
  return { type, id, owner: parent.owner, address: parent.address?.replace(parent.type, type), derived: true };
}
