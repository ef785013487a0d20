/** The cost of deriving a key from a passphrase. Each encrypted file stores its own cost, so older files still open. */
export interface KeyDerivation {
  /** For age: the base-2 logarithm of scrypt's cost. */
  readonly scryptWorkFactor: number;
  /** For OpenTofu: arguments of its `pbkdf2` key provider. */
  readonly pbkdf2: { readonly iterations?: number; readonly hash_function?: string };
}

/** For a passphrase that a person may have chosen. A guess costs about as much as with OpenTofu's default. */
export const SLOW_DERIVATION: KeyDerivation = { scryptWorkFactor: 16, pbkdf2: {} };
