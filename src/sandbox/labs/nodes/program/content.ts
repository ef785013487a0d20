/** The response of one of the lab's web servers: text, or a file to send. */
export interface Content {
  readonly body: string | { readonly file: string };
  readonly headers?: Readonly<Record<string, string>>;
}
