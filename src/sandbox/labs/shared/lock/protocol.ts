/** What the lab lock's holder and those who want it agree on. */

/** The holder tells this to whoever connects. */
export interface LockHolder {
  readonly cluster: string;
  readonly folder: string;
  /** Whether its sandbox lasts from `up` to `down`. */
  readonly persistent: boolean;
}

/**
 * The lock is a listening socket in Linux's abstract namespace. Every user and cache folder shares it, and the kernel
 * frees it when its holder ends. It is padded because Node's versions differ in whether they do that.
 */
export const lockAddress = (name: string): string => `\0${name}`.padEnd(108, "\0");
