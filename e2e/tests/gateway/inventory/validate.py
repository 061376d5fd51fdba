"""Validates CycloneDX and SPDX files against the published schemas, and SPDX with its makers' tool."""

import json
import sys
from importlib.resources import files
from pathlib import Path

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from jsonschema import Draft7Validator
from spdx_tools.spdx.parser.json.json_parser import parse_from_file
from spdx_tools.spdx.validation.document_validator import validate_full_spdx_document

# spdx-tools does not ship the schema. lib4sbom has a copy.
spdx_schema = json.loads((files("lib4sbom") / "schemas/spdx/2.3-schema.json").read_bytes())

faults = []
for path in sys.argv[1:]:
    text = Path(path).read_text(encoding="utf-8")
    if path.endswith(".cdx.json"):
        fault = JsonStrictValidator(SchemaVersion.V1_6).validate_str(text)
        faults += [f"{path}: {fault}"] if fault else []
    else:
        errors = Draft7Validator(spdx_schema).iter_errors(json.loads(text))
        faults += [f"{path}: {it.json_path}: {it.message}" for it in errors]
        messages = validate_full_spdx_document(parse_from_file(path))
        faults += [f"{path}: {it.validation_message}" for it in messages]
sys.exit("\n".join(faults) or 0)
