export function FileScreen({ path }: { path: string }) {
  return <div className="screen">{path}</div>;
}
