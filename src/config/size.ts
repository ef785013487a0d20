import { quote } from "../words.js";
import { Invalid } from "./problems.js";

const MEBIBYTES: Readonly<Record<string, number>> = { m: 1, g: 1024, t: 1024 ** 2 };

/** An amount of disk or memory. */
export class Size {
  readonly mebibytes: number;

  constructor(mebibytes: number) {
    this.mebibytes = mebibytes;
  }

  static parse(text: string): Size | Invalid {
    const match = /^(\d+(?:\.\d+)?)\s*(?:([mgt])(i?)b?)?$/i.exec(text);
    if (!match) return new Invalid(`${quote(text)} is not a size`, "Write a number and Mi, Gi or Ti, such as 30Gi.");
    const [, amount, letter, binary] = match;
    if (!letter) return new Invalid(`${amount} has no unit`, `Write ${amount}Gi or ${amount}Mi, whichever you mean.`);
    const unit = `${letter.toUpperCase()}i`;
    const scale = MEBIBYTES[letter.toLowerCase()] ?? 1;
    if (binary) return new Size(Number(amount) * scale);
    const decimal = (Number(amount) * (1000 / 1024) ** (2 + Math.log2(scale) / 10)).toFixed(1);
    return new Invalid(
      `${quote(text)} is ambiguous: its unit could count in powers of 1000 or of 1024`,
      `Write ${amount}${unit} for powers of 1024, or ${decimal}${unit} if you mean ${amount} ${letter.toUpperCase()}B in powers of 1000.`,
    );
  }

  get gibibytes(): number {
    return this.mebibytes / 1024;
  }

  toString(): string {
    return Number.isInteger(this.gibibytes) ? `${this.gibibytes}Gi` : `${this.mebibytes}Mi`;
  }

  toJSON(): string {
    return this.toString();
  }
}
