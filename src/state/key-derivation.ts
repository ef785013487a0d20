/** How much work turns a passphrase into a key. Each encrypted file stores its own setting, so any of them opens. */
export interface KeyDerivation {
  /** For age: the base-2 logarithm of scrypt's cost. */
  readonly scryptWorkFactor: number;
  /** For OpenTofu: arguments of its `pbkdf2` key provider. */
  readonly pbkdf2: { readonly iterations?: number; readonly hash_function?: string };
}

/** For a passphrase that a person may have chosen. scrypt then costs a guesser about as much as OpenTofu's default. */
export const SLOW_DERIVATION: KeyDerivation = { scryptWorkFactor: 16, pbkdf2: {} };
