/** The protocol of the lab lock, which lets only one sandbox on a host run a lab. */

/** The lock's holder sends this to every client that connects. */
export interface LockHolder {
  readonly cluster: string;
  readonly folder: string;
  /** True if the holder's sandbox persists from `up` to `down`, and false for a rehearsal. */
  readonly persistent: boolean;
}

/**
 * The lock is a listening socket in Linux's abstract namespace. All users and cache directories share it, and the
 * kernel releases it when its holder exits. The name is padded here because only some versions of Node pad it.
 */
export const lockAddress = (name: string): string => `\0${name}`.padEnd(108, "\0");
