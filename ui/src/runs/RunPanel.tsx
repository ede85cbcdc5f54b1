export function RunPanel({ file }: { file: string }) {
  return <p>{file}</p>;
}
