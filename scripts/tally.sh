# shellcheck shell=bash
# Adds up the results of ./test. A linter counts as one test.

REPORT=target/nextest/default/junit.xml
PASSED=0
FAILED=()
SKIPPED=()
TIMES=()

fail() { FAILED+=("$1"); }
skip() { SKIPPED+=("$1"); }

# timed SUITE COMMAND...
timed() {
    local start=$SECONDS status=0
    "${@:2}" || status=$?
    TIMES+=("$1 $((SECONDS - start)) s")
    return "$status"
}

# check SUITE COMMAND...
check() {
    if timed "$@"; then PASSED=$((PASSED + 1)); else fail "$1"; fi
}

# count_tests SUITE COMMAND...: for a command that leaves a JUnit report in $REPORT.
count_tests() {
    local status=0 failed_before=${#FAILED[@]} result test
    rm -f "$REPORT"
    timed "$@" || status=$?
    while read -r result test; do
        case $result in
        passed) PASSED=$((PASSED + 1)) ;;
        skipped) skip "$1: $test" ;;
        *) fail "$1: $test" ;;
        esac
    done < <(results)
    if ((status != 0 && ${#FAILED[@]} == failed_before)); then
        fail "$1: ended with status $status"
    elif [[ ! -s $REPORT ]]; then
        fail "$1: left no report in $REPORT"
    fi
}

# A line for each test in the report. A test skips itself by printing `SKIPPED what: why`,
# or in the browser suite with `test.skip`.
results() {
    [[ -f $REPORT ]] || return 0
    awk -F'"' '
        function finish() { if (name) print result, name why }
        /^ *<testcase /          { finish(); name = $2; gsub(/&apos;/, "\047", name); result = "passed"; why = "" }
        /^ *<(failure|error)[ >\/]/ { result = "failed" }
        /^ *<property name="skip"/ { why = " (" $4 ")" }
        /^ *<skipped[ >\/]/       { result = "skipped" }
        result == "passed" && sub(/^(.*>)?SKIPPED /, "") {
            result = "skipped"; why = $0
            sub(/<\/system-.*/, "", why); sub(/^[^ ]*: /, "", why); gsub(/&apos;|&quot;/, "\047", why)
            why = " (" why ")"
        }
        END { finish() }
    ' "$REPORT"
}

# closing_count ALLOW_SKIPS: its status is that of the whole run.
closing_count() {
    local times
    printf -v times '%s, ' "${TIMES[@]}"
    printf '\nTook %s%d s in all.\n' "$times" "$SECONDS"
    ((${#SKIPPED[@]} == 0)) || printf 'SKIPPED %s\n' "${SKIPPED[@]}"
    ((${#FAILED[@]} == 0)) || printf 'FAILED %s\n' "${FAILED[@]}"
    printf '%d passed, %d failed, %d skipped\n' "$PASSED" "${#FAILED[@]}" "${#SKIPPED[@]}"
    ((${#FAILED[@]} == 0)) && { $1 || ((${#SKIPPED[@]} == 0)); }
}
