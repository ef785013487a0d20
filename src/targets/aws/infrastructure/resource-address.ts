/** The type and name in an OpenTofu resource address, for resources that have left the cluster file. */
export function parseAddress(address: string): { type: string; name: string } {
  const [, type = "", name = ""] = /(\w+)\.([\w-]+)(?:\[[^\]]*\])?$/.exec(address) ?? [];
  return { type, name };
}
