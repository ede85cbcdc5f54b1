export function RunScreen({ id }: { id: string }) {
  return <div className="screen">{id}</div>;
}
