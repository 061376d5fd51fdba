/** What the stand-in registry offers, and what the stand-in feeds say about it. */

export const MARKUP = `<img src=x onerror="document.title='run'"><b>bold</b>`;

export interface Package {
  license: string;
  /** Each version's age in days. */
  versions: Record<string, number>;
  /** In PyPI, the age of the wheel that a version has beside its source archive. */
  wheels?: Record<string, number>;
}

const mit = (versions: Package["versions"]): Package => ({ license: "MIT", versions });

export const PACKAGES: Record<"npm" | "pypi", Record<string, Package>> = {
  npm: {
    axios: mit({ "0.21.1": 1900, "1.6.8": 700, "1.7.9": 420, "1.8.0-beta.1": 60 }),
    chalk: mit({ "5.3.0": 900, "5.6.1": 110, "5.6.2": 109 }),
    "chart-studio": { license: "AGPL-3.0-only", versions: { "2.4.0": 200 } },
    cogwheel: mit({ "1.4.2": 300, "2.0.1": 30 }),
    sprocket: mit({ "1.0.0": 300, "1.0.1": 30 }),
    "event-stream": mit({ "3.3.5": 2700, "3.3.6": 2650, "4.0.1": 2600 }),
    express: mit({ "4.18.2": 1100, "4.21.2": 400, "5.1.0": 270 }),
    "left-pad": { license: "WTFPL", versions: { "1.3.0": 2800 } },
    lodash: mit({ "4.17.11": 2650, "4.17.15": 2350, "4.17.20": 1950, "4.17.21": 1770 }),
    lodahs: mit({ "0.0.1": 90 }),
    marmoset: mit({ "1.0.0": 900 }),
    marmsoet: mit({ "1.0.0": 20 }),
    minimist: mit({
      "0.0.8": 4300,
      "1.2.0": 3770,
      "1.2.5": 2110,
      "1.2.6": 1370,
      "1.2.7": 1170,
      "1.2.8": 1050,
    }),
    react: mit({ "18.3.1": 600, "19.1.0": 270 }),
    request: { license: "Apache-2.0", versions: { "2.88.2": 2140 } },
    "tide-clock": mit({ "1.0.0": 400, "1.0.1": 1 }),
    "tide-table": mit({ "1.0.0": 400 }),
    vite: mit({ "7.1.0": 140, "7.2.0": 50, "7.2.1": 1 }),
  },
  pypi: {
    django: { license: "BSD-3-Clause", versions: { "3.2.0": 1700, "5.2.0": 260 } },
    pyyaml: mit({ "5.3.1": 2100, "6.0.2": 500 }),
    requests: { license: "Apache-2.0", versions: { "2.31.0": 940, "2.32.4": 200 } },
    tides: { ...mit({ "1.0.0": 400 }), wheels: { "1.0.0": 1 } },
  },
};

const CRITICAL = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H";
const HIGH = "CVSS:3.1/AV:N/AC:L/PR:H/UI:N/S:U/C:H/I:H/A:H";
const MEDIUM = "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:L/A:L";

type Advisory = [
  osvEcosystem: string,
  name: string,
  fixed: string,
  id: string,
  vector: string,
  summary: string,
];

// prettier-ignore
export const ADVISORIES: Advisory[] = [
  ["npm", "minimist", "1.2.6", "CVE-2021-44906", CRITICAL, "An argument can overwrite object prototypes"],
  ["npm", "minimist", "1.2.3", "CVE-2020-7598", MEDIUM, "A --__proto__ option changes every object"],
  ["npm", "lodash", "4.17.12", "CVE-2019-10744", CRITICAL, "defaultsDeep can overwrite object prototypes"],
  ["npm", "lodash", "4.17.21", "CVE-2021-23337", HIGH, "template runs code from its options"],
  ["npm", "axios", "0.21.2", "CVE-2021-3749", HIGH, "A crafted string makes trim take minutes"],
  ["npm", "tide-clock", "1.0.1", "CVE-2025-900001", CRITICAL, "A crafted time runs code"],
  ["PyPI", "pyyaml", "5.4", "CVE-2020-14343", CRITICAL, "full_load runs code from a document"],
  ["PyPI", "django", "3.2.5", "CVE-2021-35042", CRITICAL, "order_by passes its input into SQL"],
  ["Maven", "org.apache.logging.log4j:log4j-core", "2.15.0", "CVE-2021-44228", CRITICAL, "A logged message can load remote code"],
  ["Go", "golang.org/x/text", "0.3.8", "CVE-2022-32149", HIGH, "A long language header takes minutes to parse"],
  ["NuGet", "Newtonsoft.Json", "13.0.1", "CVE-2024-21907", HIGH, "Deep nesting exhausts the stack"],
  ["crates.io", "smallvec", "1.6.1", "CVE-2021-25900", CRITICAL, "insert_many writes past its buffer"],
  ["Packagist", "guzzlehttp/psr7", "1.8.4", "CVE-2022-24775", MEDIUM, "A header value can hold a line break"],
  ["RubyGems", "rack", "2.2.3.1", "CVE-2022-30123", CRITICAL, "Logged requests can control a terminal"],
];

export const KNOWN_EXPLOITED = ["CVE-2021-44228"];

/** The npm package that the feed calls malware. */
export const MALWARE = "lodahs";
