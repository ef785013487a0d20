/** Text files by their relative path. */
export type Files = ReadonlyMap<string, string>;

/** The first line of every rendered file, by which Keelson tells its own files from the user's. */
export const HEADER = "# Written by Keelson. Edit the cluster file instead.";

export const EXTRA_PREFIX = "extra_";

/** Returns the name of a user's file within the module. The suffix is kept, because it marks an override file. */
export const extraName = (file: string): string => EXTRA_PREFIX + file.slice(file.lastIndexOf("/") + 1);
