import type { MovedPin } from "../../config/change.js";
import { uniqueBy } from "../../data/collections.js";
import { placeOnly } from "../../data/place.js";
import { code } from "../../data/words.js";
import { RELEASES } from "../../model/releases.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";

/** One warning on each pin, which is the line that the change has in its diff. */
export function staleVersions(moved: readonly MovedPin[]): SourceDiagnostic[] {
  return uniqueBy(moved, ({ pin }) => JSON.stringify(pin.place)).map(({ pin, stated }) => {
    const { component, version = "", place } = pin;
    return {
      rule: "settings/stale-version",
      place,
      subject: component,
      offending: version,
      message: `This installs ${RELEASES[component].title} ${code(version)}, but the settings state ${code(stated.value.join())}. This change is checked against the pin, and later ones against the settings. Update ${code(`${component}.version`)}, or remove it so that the pin counts.`,
      related: stated.place ? [{ ...placeOnly(stated.place), message: "The stated version" }] : [],
    };
  });
}
