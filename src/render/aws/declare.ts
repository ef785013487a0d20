import type { Tags } from "../../cluster/model.js";
import { TAG } from "../../cluster/names.js";
import {
  type Blocks,
  type Body,
  type Computed,
  call,
  type Declaration,
  Expression,
  type Noted,
} from "../../format/hcl/syntax.js";
import type { DataSources, Resources } from "./provider.generated.js";

type MetaArguments = {
  readonly depends_on?: readonly Expression[] | Noted<readonly Expression[]>;
  readonly lifecycle?: Blocks | Noted<Blocks>;
};

export type ResourceType = keyof Resources;
type Taggable = { [T in ResourceType]: "tags" extends keyof Resources[T] ? T : never }[ResourceType];

/** A resource, which is also the expression that refers to it. */
export class Declared extends Expression implements Declaration {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
  readonly note: string | undefined;

  constructor(type: "resource" | "data", labels: readonly [string, string], body: Body, note?: string) {
    super((type === "data" ? ["data", ...labels] : labels).join("."));
    this.type = type;
    this.labels = labels;
    this.body = body;
    this.note = note;
  }
}

export function address(type: ResourceType, name: string): Expression {
  return new Expression(`${type}.${name}`);
}

/**
 * Declares a taggable resource. Its OpenTofu address is one of its tags, so that it can be imported if the state is
 * lost.
 */
export function tagged<T extends Taggable>(
  type: T,
  name: string,
  body: Omit<Resources[T], "tags"> & MetaArguments & { readonly tags?: Tags },
  note?: string,
): Declared {
  const { tags, depends_on, lifecycle, ...rest } = body;
  const all = { ...tags, [TAG.address]: address(type, name).source };
  return new Declared("resource", [type, name], { ...rest, tags: all, depends_on, lifecycle } as Body, note);
}

export function resource<T extends Exclude<ResourceType, Taggable>>(
  type: T,
  name: string,
  body: Resources[T] & MetaArguments,
  note?: string,
): Declared {
  return new Declared("resource", [type, name], { ...body } as Body, note);
}

export function data<T extends keyof DataSources>(
  type: T,
  name: string,
  body: DataSources[T],
  note?: string,
): Declared {
  return new Declared("data", [type, name], body as Body, note);
}

export function policyDocument(statements: readonly object[]): Computed {
  return call("jsonencode", {
    Version: "2012-10-17",
    Statement: statements.map((one) => ({ Effect: "Allow", ...one })),
  });
}

export const CALLER = data("aws_caller_identity", "current", {});
export const ACCOUNT = CALLER.get("account_id");
