/** Settings that make a sandbox fast, and would be wrong anywhere else. The largest shortcut is in `aws/provider/`. */
import { type KeyDerivation, SLOW_DERIVATION } from "../state/key-derivation.js";

/**
 * A sandbox's passphrase is 256 random bits, so it needs no slow key derivation. OpenTofu allows no fewer iterations.
 */
const QUICK_DERIVATION: KeyDerivation = {
  scryptWorkFactor: 8,
  pbkdf2: { iterations: 200_000, hash_function: "sha256" },
};

export const derivationFor = (shortcuts: boolean): KeyDerivation => (shortcuts ? QUICK_DERIVATION : SLOW_DERIVATION);

/** Environment variables for the AWS provider. */
export const QUICK_PROVIDER = {
  // The switch for the provider's own recorded tests. Outside them it replays nothing, and only takes the delays out
  // of its waiters. It is no public interface, so a new provider version must be measured again.
  VCR_MODE: "REPLAY_ONLY",
  VCR_PATH: "/nonexistent",
  // The provider would otherwise format a trace of every call, for OpenTofu to parse and drop.
  TF_LOG_SDK: "off",
  TF_LOG_SDK_PROTO: "off",
  TF_LOG_PROVIDER_AWS: "off",
  // Go collects garbage a quarter as often. The provider's schema is a large heap that each collection must walk.
  GOGC: "400",
} as const;
