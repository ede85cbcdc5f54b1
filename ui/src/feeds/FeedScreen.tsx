export function FeedScreen({ name }: { name: string }) {
  return <div className="screen">{name}</div>;
}
