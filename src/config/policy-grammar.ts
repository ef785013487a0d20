/** The parts of IAM's grammar that a policy file and the statements in a cluster file share. */

const TESTS = [
  "String(Not)?(Equals(IgnoreCase)?|Like)",
  "(Numeric|Date)((Not)?Equals|(Less|Greater)Than(Equals)?)",
  "Arn(Not)?(Equals|Like)",
  "(Not)?IpAddress",
  "Bool",
  "BinaryEquals",
];

export const OPERATOR = new RegExp(`^(For(AllValues|AnyValue):)?(Null|(${TESTS.join("|")})(IfExists)?)$`);
export const ACTION = /^(\*|[\w-]+:[\w*?-]+)$/;
export const RESOURCE = /^(\*$|arn:)/;
