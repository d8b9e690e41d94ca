# Reads a JSON list of scripts, and writes what PowerShell's own parser makes of each. Nothing is run.
param([string]$Path)
$results = foreach ($script in [Text.Json.JsonSerializer]::Deserialize([IO.File]::ReadAllText($Path), [string[]])) {
    $tokens = $errors = $null
    $null = [Management.Automation.Language.Parser]::ParseInput($script, [ref]$tokens, [ref]$errors)
    $found = $tokens.Where({ $_.Kind -in 'Comment', 'StringLiteral', 'StringExpandable', 'HereStringLiteral', 'HereStringExpandable', 'Generic', 'Parameter' })
    $listed = foreach ($token in $found) { '["{0}",{1},{2}]' -f $token.Kind, $token.Extent.StartOffset, $token.Extent.EndOffset }
    '{{"errors":{0},"tokens":[{1}]}}' -f $errors.Count, ($listed -join ',')
}
$results
