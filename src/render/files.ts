/** Text files by their relative path. */
export type Files = ReadonlyMap<string, string>;

/** Opens every rendered file, so that Keelson can tell its own files from the user's. */
export const HEADER = "# Written by Keelson. Edit the cluster file instead.";
