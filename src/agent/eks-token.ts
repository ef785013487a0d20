import type { STSClient } from "@aws-sdk/client-sts";

/** A bearer token for an EKS cluster: a signed request for the caller's identity. EKS accepts it for 15 minutes. */
export async function eksToken(sts: STSClient, cluster: string): Promise<string> {
  const { config } = sts;
  const region = await config.region();
  const { hostname } = config.endpointProvider({ Region: region, UseFIPS: false, UseDualStack: false }).url;
  const signer = await config.signer({ name: "sigv4", signingName: "sts", signingRegion: region, properties: {} });
  const request = {
    method: "GET",
    protocol: "https:",
    hostname,
    path: "/",
    query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
    headers: { host: hostname, "x-k8s-aws-id": cluster },
  };
  type Presigner = { presign(unsigned: typeof request, options: { expiresIn: number }): Promise<typeof request> };
  const { query } = await (signer as unknown as Presigner).presign(request, { expiresIn: 60 });
  const url = `https://${hostname}/?${new URLSearchParams(query)}`;
  return `k8s-aws-v1.${Buffer.from(url).toString("base64url")}`;
}
