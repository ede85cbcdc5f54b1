export function RunsScreen() {
  return <div className="screen" />;
}
