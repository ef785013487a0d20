/** Scripts are kept as real files, for their own linters, and are bundled as text. */
declare module "*?raw" {
  const text: string;
  export default text;
}
