export function FeedsScreen() {
  return <div className="screen" />;
}
