"""Validates a CycloneDX and an SPDX file with the tools of those formats' makers."""

import sys

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from spdx_tools.spdx.parser.json.json_parser import parse_from_file
from spdx_tools.spdx.validation.document_validator import validate_full_spdx_document

faults = []
for path in sys.argv[1:]:
    if path.endswith(".cdx.json"):
        with open(path, encoding="utf-8") as file:
            fault = JsonStrictValidator(SchemaVersion.V1_6).validate_str(file.read())
        faults += [f"{path}: {fault}"] if fault else []
    else:
        messages = validate_full_spdx_document(parse_from_file(path))
        faults += [f"{path}: {it.validation_message}" for it in messages]
sys.exit("\n".join(faults) or 0)
