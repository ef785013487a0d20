/** Text files by their relative path. */
export type Files = ReadonlyMap<string, string>;

/** Opens every rendered file, so that Keelson can tell its own files from the user's. */
export const HEADER = "# Written by Keelson. Edit the cluster file instead.";

export const EXTRA_PREFIX = "extra_";

/** What a file of the user's is called within the module. Its end stays, by which OpenTofu knows an override file. */
export const extraName = (file: string): string => EXTRA_PREFIX + file.slice(file.lastIndexOf("/") + 1);
