import { quote } from "../words.js";
import { Invalid } from "./problems.js";

/** A version whose patch number is optional, such as `1.34` or `1.34.3`. */
export class Version {
  readonly major: number;
  readonly minor: number;
  readonly patch: number | undefined;

  constructor(major: number, minor: number, patch?: number) {
    this.major = major;
    this.minor = minor;
    this.patch = patch;
  }

  static parse(text: string): Version | Invalid {
    const match = /^v?(\d{1,3})\.(\d{1,3})(?:\.(\d{1,3}))?$/i.exec(text);
    if (!match)
      return new Invalid(
        `${quote(text)} is not a version`,
        "Write a minor version, such as 1.34, or a patch version, such as 1.34.3.",
      );
    return new Version(Number(match[1]), Number(match[2]), match[3] === undefined ? undefined : Number(match[3]));
  }

  /** The major and minor version, such as `1.34`. */
  get series(): string {
    return `${this.major}.${this.minor}`;
  }

  toString(): string {
    return this.patch === undefined ? this.series : `${this.series}.${this.patch}`;
  }

  toJSON(): string {
    return this.toString();
  }
}
