import { listOf } from "../../words.js";

const SENTENCES = {
  webhook: (names: string) =>
    `These admission webhooks were not called, so they refused and changed nothing: ${names}.`,
  conversion: (names: string) =>
    `The conversion webhooks of these CRDs were not called, so a conversion changed only an object's apiVersion: ${names}.`,
  apiService: (names: string) => `These APIServices count as available, and serve nothing: ${names}.`,
  placeholder: (names: string) => `CRDs without a schema stand in for these, which a pod would create: ${names}.`,
  betaPolicy: (names: string) =>
    `The sandbox's API server is older than the cluster's, and runs the admission policy ${names} in its beta version.`,
  noPolicy: (names: string) => `The sandbox's API server has no admission policies, so ${names} was left out.`,
  hookCrd: (names: string) => `The sandbox applied these CRDs, which are Helm hooks: ${names}.`,
  account: (names: string) => `The sandbox created the default ServiceAccount of these namespaces: ${names}.`,
  finalizer: (names: string) => `The sandbox removed these finalizers, without their controllers' cleanup: ${names}.`,
};

export type Subject = keyof typeof SENTENCES;

/** What a sandbox has done in place of pods. */
export class StoodIn {
  readonly #names = new Map<Subject, Set<string>>();

  add(subject: Subject, name: string): void {
    this.#names.set(subject, (this.#names.get(subject) ?? new Set<string>()).add(name));
  }

  get sentences(): string[] {
    return Object.entries(SENTENCES).flatMap(([subject, sentence]) => {
      const names = this.#names.get(subject as Subject);
      return names ? sentence(listOf([...names].sort())) : [];
    });
  }
}
