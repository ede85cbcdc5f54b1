export function DataScreen({
  path,
  definition,
}: {
  path: string | null;
  definition: string | null;
}) {
  return <div className="screen">{path ?? definition}</div>;
}
