export const DOWNLOAD_TIMEOUT = 120_000;

/** The body at a URL. A failure's message is its cause, where `fetch` would say only that it failed. */
export async function fetchBytes(url: string, signal?: AbortSignal): Promise<Buffer> {
  const signals = [AbortSignal.timeout(DOWNLOAD_TIMEOUT), ...(signal ? [signal] : [])];
  const response = await fetch(url, { signal: AbortSignal.any(signals) }).catch((error: Error) => {
    throw error.cause ?? error;
  });
  if (!response.ok) throw new Error(`status ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}
