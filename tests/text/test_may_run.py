"""Text is code until it is shown to be data. Each harmless use has a twin that is flagged."""

import pytest

from whyflag.text.languages import read_document

GRAVE = "wbadmin delete catalog -quiet"
PADDING = "".join(f"Get-Item C:\\Data\\d{number} | Measure-Object Length\n" for number in range(60))


def judged(powershell, text):
    result = powershell.explain(text, top_k=0)
    return result, next((each for each in result.behaviours if each.id == "delete-shadow-copies"), None)


@pytest.mark.parametrize(
    ("text", "went"),
    [
        (f"Submit-Work -Line '{GRAVE}'", "given to submit-work"),
        (f"$line = '{GRAVE}'; Write-Host $line; $runner.Queue($line)", "given to .queue"),
        (f"$job.Line = '{GRAVE}'", "given to .line"),
        (f"$line = '{GRAVE}'", "no harmless use"),
        (f"$env:NEXT = '{GRAVE}'", "environment variable"),
        (f"'{GRAVE}' | Sort-Object | Submit-Work", "given to submit-work"),
        (f"$lines = @{{a = '{GRAVE}'; b = 'hostname'}}; Submit-Work $lines[$choice]", "given to submit-work"),
        (f"class Job {{ [string]$Line = '{GRAVE}' }}", "no harmless use"),
        (f"Set-Content $profile '{GRAVE}'", "written to a file"),
        (f"launch.exe --wait {GRAVE}", "given to launch"),
        ("$i = [Launch]::new(); $i.Words = 'delete catalog'; $i.Program = 'wbadmin'", "given to .program"),
        ("Submit-Work @{Program = 'wbadmin.exe'; Words = 'delete', 'catalog'}", "given to submit-work"),
        (f"try {{ throw '{GRAVE}' }} catch {{ Submit-Work $_.Exception.Message }}", "given to submit-work"),
        (f"Write-Warning '{GRAVE}' 3>&1 | Submit-Work", "given to submit-work"),
        (f"'{GRAVE}' > notes.txt; Submit-Work -From notes.txt", "in a file that is given to submit-work"),
        (f"Get-Result '{GRAVE}'", "given to get-result"),
        ('"Tool`tWords`nwbadmin`tdelete catalog" | ConvertFrom-Csv | Submit-Work', "given to submit-work"),
        ("$verbs = 'get', 'delete'; wbadmin $verbs[$choice] catalog", "one of the values"),
        ("$t = @{wbadmin = 'delete catalog'}; $t.Keys | % { Start-Process $_ $t[$_] }", "something unknown"),
        (f"Write-Setting -Value '{GRAVE}'", "given to write-setting"),
        (f"Submit-Work 'if not exist a {GRAVE}'", "given to submit-work"),
        (f"Add-Content a.txt '{GRAVE}'; Copy-Item *.txt b.bat", "written to a script file"),
        ("& (where.exe wbadmin) delete catalog", "the name of a command"),
        (
            "Submit-Work '<Exec><Command>wbadmin</Command><Arguments>delete catalog</Arguments></Exec>'",
            "submit",
        ),
        (f'@echo off\nset "next={GRAVE}"\nhostname', "no harmless use"),
    ],
    ids=lambda value: value[:40],
)
def test_text_with_no_harmless_use_may_run(powershell, text, went):
    result, behaviour = judged(powershell, text)
    assert went in behaviour.may_run
    assert result.verdict == ("malicious" if result.label == "malicious" else "suspicious")
    assert (result.reasons[0].code, ", if run, " in result.summary) == ("may_run", True)


@pytest.mark.parametrize(
    "use",
    [
        "Write-Host $line",
        "$line",
        'Write-Warning "Seen on ${env:COMPUTERNAME}: $line"',
        "if ($seen) { throw $line }",
        "[Console]::Error.WriteLine($line)",
        "throw [InvalidOperationException]::new($line)",
        "Add-Content C:\\Logs\\hunt.log $line",
        "function Write-Note($text) { Add-Content $path $text }; Write-Note $line",
        "Get-WinEvent Security | Where-Object { $_.Message -match [regex]::Escape($line) } | Send-Result",
        "Get-ChildItem *.ps1 | Select-String -SimpleMatch $line | Send-Result",
        "foreach ($row in $rows) { if ($row.Contains($line)) { $found += @{Seen = $line} } }; $found",
        "switch -Wildcard ($history) { \"*$line*\" { 'found' } }",
        "if ($false) { Write-Host $line }",
    ],
)
def test_text_that_is_only_shown_or_searched_for_is_data(powershell, use):
    text = f"$line = '{GRAVE}'\n{use}"
    assert judged(powershell, text)[1] is None
    assert judged(powershell, f"{text}\nSubmit-Work $line")[1].may_run
    assert judged(powershell, f"{text}\ncmd /c $line")[1].may_run is None


@pytest.mark.parametrize(
    "text",
    [
        f"param([string]$Line = '{GRAVE}')\ncmd /c $Line",
        f"Start-Job {{ param($c) cmd /c $c }} -ArgumentList '{GRAVE}'",
        f"$function:f = '{GRAVE}'; f",
        f"'{GRAVE}' | powershell -File -",
        f"'{GRAVE}' | cmd /q",
        f"iex -Verbose '{GRAVE}'",
        "Set-Alias a wbadmin; Set-Alias b a; b delete catalog",
        "& (Get-Command wbadmin).Source delete catalog",
        '& "wbadmin" "d`elete" catalog',
        "iex (-join 'wbadminx deleteyy catalog'.Split('xy'))",
        "iex (-join 'wbadminzi delete catalog'.Split('zi'))",
        "New-ScheduledTaskAction -Execute wbadmin.exe -Argument 'delete catalog'",
        "$p = if ($quiet) { 'hostname' } else { 'wbadmin' }; & $p delete catalog",
        "function f { $p = 'wbadmin'; return; & $p delete catalog }; f",
        f"if ($true) {{ 1 }} elseif ({GRAVE}) {{ 2 }}",
        f"param([ValidateScript({{ {GRAVE} }})]$a)",
        f"class Job {{ [void] Run() {{ {GRAVE} }} }}",
        f"$a = $b ? ({GRAVE}) : 1",
        f'start "A job" /min {GRAVE}',
        f"echo {GRAVE} > a.txt & ren a.txt a.cmd & a.cmd",
        "Copy-Item $env:windir\\System32\\wbadmin.exe a.exe; .\\a.exe delete catalog",
        f"if ($test) {{ Set-Alias wbadmin echo }}; {GRAVE}",
        f"echo Don't close this\n{GRAVE}\necho It's done",
        "switch ($x) { 1 { $a = 'delete' } 2 { $a = 'get' } }; wbadmin $a catalog",
        "$a = 'delete'; try { Get-Thing; $a = 'get' } catch { }; wbadmin $a catalog",
        "$a = 'get'; for ($i = 0; $i -lt 99; $i++) { hostname; if ($i -eq 98) { $a = 'delete' } }; "
        "wbadmin $a catalog",
        "C:\\Windows\\System32\\WBADMI~1.EXE delete catalog",
        f"<# cut here\n{GRAVE}",
        f"Write-Output 'cut here\n{GRAVE}",
        f'$note = @"\ncut here\n{GRAVE}',
        f"PS C:\\Users\\a> {GRAVE}",
        "function Run($p, $a) { & $p $a catalog }\n"
        + "Run hostname x\nRun ping y\n" * 40
        + "Run wbadmin delete",
        "foreach ($p in " + "'hostname', " * 100 + "'wbadmin') { & $p delete catalog }",
        "$n = 0; while ($n -ge 0) { $n++ }; $p = ''; "
        "'wbadmin'.ToCharArray() | % { $p += $_ }; & $p delete catalog",
    ],
    ids=lambda value: value[:40],
)
def test_the_known_ways_to_run_text_are_followed(powershell, text):
    result, behaviour = judged(powershell, text)
    assert (result.verdict, behaviour.may_run) == ("malicious", None)


@pytest.mark.parametrize(
    "text",
    [
        "$ExecutionContext.InvokeCommand.ExpandString($template)",
        "cmd /c (Get-Content C:\\Jobs\\next.txt)",
        "Get-Content C:\\Jobs\\next.txt | cmd",
        "cmd /c type next.txt | powershell -",
        "Get-Clipboard > next.ps1; .\\next.ps1",
    ],
)
def test_unknown_code_is_reported_wherever_it_is_run(powershell, text):
    result = powershell.explain(f"{text}", top_k=0)
    assert (result.verdict != "benign", result.warnings[0].code) == (True, "unresolved_code")


@pytest.mark.parametrize("prompt", ["PS C:\\> ", "C:\\Users\\a>", "CommandLine: "])
def test_a_prompt_changes_nothing(powershell, prompt):
    verdicts = [
        each.verdict for each in powershell.explain_batch([f"{prompt}hostname", prompt + GRAVE], top_k=0)
    ]
    assert verdicts == ["benign", "malicious"]


@pytest.mark.parametrize(("count", "is_cut"), [(2, False), (60, True)])
def test_a_long_command_is_noted_again_for_each_possible_value_within_a_limit(count, is_cut):
    values = ",".join(f"'v{each}'" for each in range(count))
    document = read_document(f"$v = {values}; tool '{'x' * 100_000}' $v[$i]", "powershell")
    assert sum(each.arguments[-1].startswith("v") for each in document.actions) >= 2
    assert sum(len(text) for each in document.actions for text in each.arguments) < 5_000_000
    assert [each.code for each in document.unread] == ["size_limit"] * is_cut
