/** The engine that the rendered modules are written for. */
export const OPENTOFU = { version: "1.11.5", oldest: "1.11.0", below: "2.0.0" } as const;

export const AWS_PROVIDER = { source: "hashicorp/aws", version: "6.46.0" } as const;
