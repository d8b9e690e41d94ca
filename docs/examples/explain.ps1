# Sends a file to whyflag, and returns each highlight with its place in a .NET string.
param([Parameter(Mandatory)][string]$Path, [string]$Url = 'http://127.0.0.1:8000')
$ErrorActionPreference = 'Stop'

# Bytes, because Invoke-RestMethod before 7.4 garbles a string body.
$request = @{
    Uri         = "$Url/explain?with_text=true"
    Method      = 'Post'
    ContentType = 'application/octet-stream'
    Body        = [IO.File]::ReadAllBytes((Convert-Path -LiteralPath $Path))
    Headers     = if ($env:WHYFLAG_API_KEY) { @{ Authorization = "Bearer $env:WHYFLAG_API_KEY" } } else { @{} }
}
$answer = Invoke-RestMethod @request

# Offsets count code points, and .NET counts UTF-16 units. In UTF-32, each code point is four bytes.
$wide = [Text.Encoding]::UTF32.GetBytes($answer.text)
$highlights = foreach ($span in $answer.spans) {
    $index = [Text.Encoding]::UTF32.GetCharCount($wide, 0, 4 * $span.start)
    $text = $answer.text.Substring($index, $span.text.Length)
    [pscustomobject]@{ Line = $span.line; Index = $index; Weight = $span.weight; Text = $text }
}
[pscustomobject]@{ Verdict = $answer.verdict; Score = $answer.score; Highlights = @($highlights) }
