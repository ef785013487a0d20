import ipaddr from "ipaddr.js";
import { quote } from "../words.js";
import { Invalid } from "./problems.js";

/** A well-formed address as an unsigned integer. */
export function addressValue(address: string): number {
  return address.split(".").reduce((sum, octet) => sum * 256 + Number(octet), 0);
}

export function addressText(value: number): string {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
}

export function parseAddress(text: string): string | Invalid {
  if (ipaddr.IPv4.isValidFourPartDecimal(text)) return text;
  return new Invalid(
    `${quote(text)} is not an IPv4 address`,
    "Write an address such as 10.17.3.9, without a prefix length.",
  );
}

/** An IPv4 range whose host bits are zero. */
export class Cidr {
  /** The first address, as an unsigned integer. */
  readonly first: number;
  readonly prefix: number;

  constructor(first: number, prefix: number) {
    this.first = first;
    this.prefix = prefix;
  }

  static parse(text: string): Cidr | Invalid {
    const [address = "", prefix, ...rest] = text.split("/");
    if (ipaddr.IPv6.isValid(address)) {
      return new Invalid(`${quote(text)} is an IPv6 range`, "Write an IPv4 range, such as 10.0.0.0/16.");
    }
    const wellFormed = ipaddr.IPv4.isValidFourPartDecimal(address) && rest.length === 0;
    if (wellFormed && prefix === undefined) {
      return new Invalid(`${address} has no prefix length`, `For that one address, write ${address}/32.`);
    }
    if (!wellFormed || !/^([12]?\d|3[0-2])$/.test(prefix ?? "")) {
      return new Invalid(`${quote(text)} is not an IPv4 range`, "Write an address and a prefix, such as 10.0.0.0/16.");
    }
    const value = addressValue(address);
    const range = new Cidr(value - (value % 2 ** (32 - Number(prefix))), Number(prefix));
    return range.first === value ? range : new Invalid(`${text} has host bits set`, `Did you mean ${range}?`);
  }

  /** Parses a range that is written in Keelson's source code, and throws if it is invalid. */
  static of(text: string): Cidr {
    const range = Cidr.parse(text);
    if (range instanceof Invalid) throw new RangeError(range.message);
    return range;
  }

  get size(): number {
    return 2 ** (32 - this.prefix);
  }

  contains(other: Cidr): boolean {
    return this.first <= other.first && other.first + other.size <= this.first + this.size;
  }

  overlaps(other: Cidr): boolean {
    return this.contains(other) || other.contains(this);
  }

  /** The block with this prefix length at `index`. The block lies outside this range when the index is too large. */
  block(prefix: number, index: number): Cidr {
    return new Cidr(this.first + index * 2 ** (32 - prefix), prefix);
  }

  /** The address at this offset from the first address. */
  address(offset: number): string {
    return addressText(this.first + offset);
  }

  toString(): string {
    return `${this.address(0)}/${this.prefix}`;
  }

  toJSON(): string {
    return this.toString();
  }
}
