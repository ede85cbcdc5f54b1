// java.util.Calendar, with the weeks of the United States.
({ unsupported, JavaObject, JavaDate, TEXT, timeOf, DAY, toClock, fromClock }) => {
  const FIELDS = {
    ...{
      YEAR: 1,
      MONTH: 2,
      WEEK_OF_YEAR: 3,
      WEEK_OF_MONTH: 4,
      DATE: 5,
      DAY_OF_MONTH: 5,
      DAY_OF_YEAR: 6,
      DAY_OF_WEEK: 7,
    },
    ...{ DAY_OF_WEEK_IN_MONTH: 8, AM_PM: 9, HOUR: 10, HOUR_OF_DAY: 11, MINUTE: 12, SECOND: 13, MILLISECOND: 14 },
  };
  const numbered = (names, first) => Object.fromEntries(names.split(" ").map((name, i) => [name, first + i]));
  const CALENDAR = {
    ...FIELDS,
    ...numbered("SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY", 1),
    ...numbered("JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER", 0),
  };
  const PARTS = ["YEAR", "MONTH", "DATE", "HOUR_OF_DAY", "MINUTE", "SECOND", "MILLISECOND"];
  const LENGTHS = {
    ...{ WEEK_OF_YEAR: 7 * DAY, WEEK_OF_MONTH: 7 * DAY, DATE: DAY, DAY_OF_YEAR: DAY, DAY_OF_WEEK: DAY },
    ...{ HOUR: 3_600_000, HOUR_OF_DAY: 3_600_000, MINUTE: 60_000, SECOND: 1000, MILLISECOND: 1 },
  };

  const partsOf = (time) => {
    const d = new Date(time);
    return [
      d.getFullYear(),
      d.getMonth(),
      d.getDate(),
      d.getHours(),
      d.getMinutes(),
      d.getSeconds(),
      d.getMilliseconds(),
    ];
  };
  const timeFrom = ([year, month, day, hour = 0, minute = 0, second = 0, milli = 0]) =>
    fromClock(new Date(0).setUTCFullYear(year, month, day) + ((hour * 60 + minute) * 60 + second) * 1000 + milli);
  const lastDay = (time) => 32 - partsOf(timeFrom(partsOf(time).with(2, 32)))[2];
  const withPart = (time, name, value) => timeFrom(partsOf(time).with(PARTS.indexOf(name), value));

  const DERIVED = {
    DAY_OF_WEEK: (time) => new Date(time).getDay() + 1,
    DAY_OF_YEAR: (time) => Math.floor((toClock(time) - new Date(0).setUTCFullYear(part(time, "YEAR"))) / DAY) + 1,
    DAY_OF_WEEK_IN_MONTH: (time) => Math.ceil(part(time, "DATE") / 7),
    WEEK_OF_YEAR: (time) => Math.ceil(part(added(time, "DATE", 7 - part(time, "DAY_OF_WEEK")), "DAY_OF_YEAR") / 7),
    WEEK_OF_MONTH: (time) => Math.ceil((part(time, "DATE") + 7 - part(time, "DAY_OF_WEEK")) / 7),
    HOUR: (time) => part(time, "HOUR_OF_DAY") % 12,
    AM_PM: (time) => Number(part(time, "HOUR_OF_DAY") >= 12),
  };
  const part = (time, name) => DERIVED[name]?.(time) ?? partsOf(time)[PARTS.indexOf(name)];

  const added = (time, name, count) => {
    if (LENGTHS[name] >= DAY) return fromClock(toClock(time) + count * LENGTHS[name]);
    if (name in LENGTHS) return time + count * LENGTHS[name];
    const months = { YEAR: 12, MONTH: 1 }[name] ?? unsupported(`adding to Calendar.${name}`);
    const first = withPart(withPart(time, "DATE", 1), "MONTH", part(time, "MONTH") + count * months);
    return withPart(first, "DATE", Math.min(part(time, "DATE"), lastDay(first)));
  };

  // Level 0 clears the milliseconds, and level 5 all but the year.
  const truncated = (time, level) => {
    if (!(level >= 0 && level <= 5)) throw new RangeError("the level of a date must be from 0 to 5");
    return timeFrom(partsOf(time).map((each, i) => (i < 6 - level ? each : Number(i === 2))));
  };

  const nameOf = (field) =>
    Object.keys(FIELDS).find((name) => FIELDS[name] === Number(field)) ?? unsupported(`Calendar's field ${field}`);

  class JavaCalendar extends JavaObject {
    #parts; // What is set may be out of range until it is read.
    #isMoved = false; // Until then, Java may also hold the week that the date had before.
    constructor(...parts) {
      super().#parts = parts.length ? [...parts.map(Math.trunc), 0, 0, 0, 0].slice(0, 7) : partsOf(Date.now());
    }
    [TEXT]() { return unsupported("the text of a Calendar"); }
    getTimeInMillis() { return (this.setTimeInMillis(timeFrom(this.#parts)), timeFrom(this.#parts)); }
    setTimeInMillis(time) { [this.#parts, this.#isMoved] = [partsOf(Number(time)), false]; }
    getTime() { return new JavaDate(this.getTimeInMillis()); }
    setTime(date) { this.setTimeInMillis(timeOf(date)); }
    get(field) { return part(this.getTimeInMillis(), nameOf(field)); }
    add(field, count) {
      this.setTimeInMillis(added(this.getTimeInMillis(), nameOf(field), Math.trunc(count)));
      this.#isMoved = !(nameOf(field) in LENGTHS);
    }
    set(...given) {
      if (this.#isMoved && given[0] === FIELDS.DAY_OF_WEEK)
        unsupported("setting the weekday of a Calendar that has just been moved");
      this.#isMoved ||= given.length > 2 || [FIELDS.YEAR, FIELDS.MONTH, FIELDS.DATE].includes(given[0]);
      if (given.length > 2) return void this.#parts.splice(0, given.length, ...given.map(Math.trunc));
      const [name, value] = [nameOf(given[0]), Math.trunc(given[1])];
      if (PARTS.includes(name)) this.#parts[PARTS.indexOf(name)] = value;
      else if (["HOUR", "DAY_OF_YEAR", "DAY_OF_WEEK"].includes(name)) this.add(given[0], value - this.get(given[0]));
      else unsupported(`setting Calendar.${name}`);
    }
    getActualMaximum(field) {
      if (nameOf(field) !== "DATE") unsupported(`the maximum of Calendar.${nameOf(field)}`);
      return lastDay(timeFrom(this.#parts));
    }
    compareTo(other) { return Math.sign(this.getTimeInMillis() - other.getTimeInMillis()); }
    before(other) { return other instanceof JavaCalendar && this.compareTo(other) < 0; }
    after(other) { return other instanceof JavaCalendar && this.compareTo(other) > 0; }
    equals(other) { return other instanceof JavaCalendar && this.compareTo(other) === 0; }
    clone() { return new JavaCalendar(...this.#parts); }
  }

  return { CALENDAR, JavaCalendar, part, withPart, timeFrom, lastDay, added, truncated };
}
