import { ArrowDown, ArrowUp, Trash2 } from "lucide-react";
import { type ComponentProps, type ReactNode, use } from "react";

import { Button } from "../../parts/Button";
import type { Column } from "../../parts/RowsTable";
import { at, keysOf, withValue } from "../../values";
import { FormContext, within } from "../context";
import { KeyField } from "../KeyField";
import { moved } from "../Lines";
import { Option } from "../Option";
import { MapContext } from "./context";
import { groupAt, withPart } from "./model";

interface Place {
  part: "lookups" | "outputs";
  name: string;
}

interface Props extends Place, Omit<ComponentProps<"section">, "part"> {
  /** Those that its expressions may use. */
  columns: Column[];
  badge?: ReactNode;
  onRenamed: (from: string, to: string) => void;
}

/** A lookup or an output, which can be renamed, moved and removed. */
export function Card({ part, name, columns, badge, onRenamed, children, ...rest }: Props) {
  const { map, change, fault } = use(MapContext);
  const form = use(FormContext);
  const { pairs } = groupAt(map, part);
  const names = keysOf({ pairs });
  const [index, noun] = [names.indexOf(name), part.slice(0, -1)];
  const move = (by: number) =>
    change(withPart(map, part, { pairs: moved(pairs, index, index + by) }));
  return (
    <section
      className="map-card"
      aria-label={`${noun} ${name}`}
      data-wrong={within(within(fault, part), name) && ""}
      {...rest}
    >
      <header>
        <KeyField
          label={`Name of the ${noun}`}
          name={name}
          taken={names.toSpliced(index, 1)}
          onRenamed={onRenamed}
        />
        {badge}
        {!form.readOnly && names.length > 1 && (
          <>
            <Button
              className="small"
              icon={ArrowUp}
              label="Move up"
              aria-disabled={index === 0}
              onClick={() => move(-1)}
            />
            <Button
              className="small"
              icon={ArrowDown}
              label="Move down"
              aria-disabled={index === names.length - 1}
              onClick={() => move(1)}
            />
          </>
        )}
        {!form.readOnly && (
          <Button
            className="small"
            icon={Trash2}
            label={`Remove the ${noun}`}
            onClick={({ currentTarget }) => {
              currentTarget.closest<HTMLElement>(".map-pane")?.focus();
              change(withPart(map, part, { pairs: pairs.toSpliced(index, 1) }));
            }}
          />
        )}
      </header>
      <FormContext
        value={{ ...form, scope: { ...form.scope, columns }, beside: groupAt(map, part, name) }}
      >
        {children}
      </FormContext>
    </section>
  );
}

/** Options of a lookup or an output. */
export function Settings({ part, name, options }: Place & { options: string[] }) {
  const { map, change, fault, schemas } = use(MapContext);
  const { properties = {}, required = [] } = schemas[part];
  const strays = keysOf(at(map, part, name)).filter((option) => !(option in properties));
  return (
    <div className="map-settings">
      {[...options, ...strays].map((option) => (
        <Option
          key={option}
          name={option}
          schema={properties[option] ?? {}}
          isRequired={required.includes(option)}

          fault={within(within(within(fault, part), name), option)}
          value={at(map, part, name, option)}
          onChange={(value) => change(withValue(map, [part, name, option], value))}
        />
      ))}
    </div>
  );
}
