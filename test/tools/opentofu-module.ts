/** A module that needs no provider, and whose encrypted state is a few hundred kilobytes. */
export const MODULE = `terraform {
  backend "local" { path = "tofu.tfstate" }
}
resource "terraform_data" "a" { input = format("%0100000d", 1) }
`;

export const ENCRYPTION = `key_provider "pbkdf2" "a" {
  passphrase = "a passphrase for tests only"
  iterations = 200000
}
method "aes_gcm" "a" { keys = key_provider.pbkdf2.a }
state { method = method.aes_gcm.a }
plan { method = method.aes_gcm.a }
`;
