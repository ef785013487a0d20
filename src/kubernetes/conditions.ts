export interface WithConditions {
  readonly status?: {
    readonly conditions?: readonly { type: string; status: string; reason?: string; message?: string }[];
  };
}

/** Why a condition of an object is not true. Undefined when it is. */
export function whyNot(type: string, { status }: WithConditions): string | undefined {
  const condition = status?.conditions?.find((one) => one.type === type);
  if (!condition) return "its controller has not looked at it yet";
  return condition.status === "True" ? undefined : (condition.message ?? condition.reason ?? "no reason is given");
}
