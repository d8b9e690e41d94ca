version: 1
rules:
  - id: mimikatz
    name: Runs Mimikatz or a copy of it
    description: It takes passwords, hashes and tickets from memory.
    severity: critical
    attack: [T1003.001]
    match:
      any:
        - command: mimikatz*|invoke-*mimikatz*|*mimikittenz*|*safetykatz*|pypykatz|*sharpkatz*|*mimidogz*
        - function: mimikatz*|invoke-*mimikatz*
        - uses: ['sekurlsa::*', 'lsadump::*', 'kerberos::golden', 'kerberos::ptt', 'privilege::debug', 'token::elevate',
            'dpapi::masterkey', 'dpapi::cred', 'dpapi::chrome',
            'misc::memssp', 'misc::skeleton', 'crypto::certificates']
    must_match:
      - Invoke-Mimikatz
      - tool.exe sekurlsa::logonpasswords
    must_not_match:
      - Write-Host 'Invoke-Mimikatz', 'sekurlsa::logonpasswords'
      - function Find-Mimikatz { Get-Process }; Find-Mimikatz
      - '[Dpapi]::Protect($bytes)'

  - id: dump-lsass
    name: Dumps the memory of LSASS
    description: That process holds the passwords, hashes and tickets of everyone who is logged on.
    severity: critical
    attack: [T1003.001]
    replaces: [dump-process-memory, rundll32-dll]
    match:
      any:
        - uses: comsvcs*
          with: minidump*|#24|#+24
        - command: [procdump*, createdump, rdrleakdiag, sqldumper, out-minidump, dumpminitool*, dump64, tttracer]
          with: lsass*
        - uses: -ma lsass*|-mm lsass*
        - all:
            - uses: minidumpwritedump|out-minidump|procdump*|rdrleakdiag*|createdump*
            - uses: lsass*
        - command: '*nanodump*|*dumpert*|*handlekatz*|ppldump*|*sharpdump*|lsassy'
        - command: wce
          with: -w|-l|-s|-k
    must_match:
      - rundll32 comsvcs.dll, MiniDump $id out.bin
      - $p = Get-Process lsass; $type.GetMethod('MiniDumpWriteDump')
    must_not_match:
      - Get-Process lsass
      - wce build

  - id: dump-process-memory
    name: Writes a process's memory to a file
    description: Memory holds passwords and keys; developers do this too, to debug.
    severity: medium
    attack: [T1003]
    match:
      any:
        - uses: minidumpwritedump
        - command: procdump*|out-minidump|rdrleakdiag
    must_match: procdump -ma notepad.exe
    must_not_match: Get-Process notepad

  - id: dump-registry-hives
    name: Copies the registry hives that hold password hashes
    description: SAM, SECURITY and SYSTEM together give every local hash and cached secret.
    severity: critical
    attack: [T1003.002]
    match:
      any:
        - command: reg
          with: [save|export, hklm\sam|hklm\security]
        - command: reg
          with: save hklm\system
          without: hklm\system\*
        - command: copy-item|copy|xcopy|robocopy|move-item|move|esentutl|certutil|get-content
          with: config\sam|config\security
        - method: file::copy
          with: config\sam|config\security
        - command: [invoke-powerdump, get-passhashes, get-lsasecret, '*secretsdump*', pwdump*, gsecdump*, fgdump]
        - function: invoke-powerdump|get-passhashes|get-lsasecret
    must_match: reg save HKLM\SAM out.bin
    must_not_match: reg save HKLM\Software\Example out.bin

  - id: dump-ntds
    name: Copies the Active Directory database
    description: It holds the password hash of every account in the domain.
    severity: critical
    attack: [T1003.003]
    match:
      any:
        - command: ntdsutil
          with: ifm|create full
        - command: copy-item|copy|xcopy|robocopy|move-item|move|esentutl|invoke-ninjacopy
          with: ntds.dit
        - command: get-addbaccount
    must_match: ntdsutil ifm
    must_not_match: ntdsutil "metadata cleanup"

  - id: dcsync
    name: Asks a domain controller for password hashes, or grants the right to
    description: By posing as another controller, it gets any account's hash.
    severity: critical
    attack: [T1003.006]
    match:
      any:
        - command: invoke-dcsync|get-adreplaccount|dcsync
        - uses: lsadump::dcsync|dcsync /*|-just-dc*|-rights dcsync|drsgetncchanges|idl_drsgetncchanges
    must_match:
      - Get-ADReplAccount -All
      - Invoke-Tool -Command '"lsadump::dcsync /user:example"'
      - Add-DomainObjectAcl -PrincipalIdentity example -Rights DCSync
    must_not_match: [Get-ADReplicationFailure, Select-String -Path a.log -Pattern 'lsadump::dcsync']

  - id: create-shadow-copy
    name: Creates a shadow copy, or reads from one
    description: Backups do this, and so do intruders who want locked files with password hashes.
    severity: medium
    attack: [T1003.003]
    match:
      any:
        - command: vssadmin
          with: create shadow
        - command: wmic
          with: [shadowcopy, create]
        - all:
            - uses: win32_shadowcopy
            - method: create
          within: 2
        - uses: harddiskvolumeshadowcopy*
    must_match: 'vssadmin create shadow /for=C:'
    must_not_match: vssadmin list shadows

  - id: wdigest-cleartext
    name: Makes Windows keep passwords in clear text
    description: They can then be read from memory after the next logon.
    severity: critical
    attack: [T1003.001, T1112]
    match:
      registry: uselogoncredential
      with: '1'
    must_match: reg add HKLM\System\CurrentControlSet\Control\SecurityProviders\WDigest /v UseLogonCredential /d 1
    must_not_match: reg add HKLM\System\CurrentControlSet\Control\SecurityProviders\WDigest /v UseLogonCredential
      /d 0

  - id: browser-passwords
    name: Reads the saved passwords of a browser or mail program
    description: These files hold every password that the user has saved.
    severity: critical
    attack: [T1555.003]
    match:
      any:
        - uses: [\login data, /login data, -filter login data, -include login data, key4.db, key3.db, signons.sqlite,
            firefox*logins.json, thunderbird*logins.json]
          without: remove-item|del|erase
        - all:
            - uses: logins.json
            - uses: mozilla|firefox|nss3*|pk11sdr_decrypt
        - uses: password_value
          with: logins
        - command: [get-chromedump, get-foxdump, sharpchrome, sharpchromium, '*-sharpchrom*', sharpweb, invoke-sharpweb,
            webbrowserpassview*, chromepass]
    must_match: Copy-Item "$env:LOCALAPPDATA\Google\Chrome\User Data\Default\Login Data" a.db
    must_not_match:
      - Test-Path "$env:LOCALAPPDATA\Google\Chrome\User Data\Default\Login Data"
      - Send-Report -Title 'Login data for May' -Path logins.json
      - CSharpWebServer.exe

  - id: browser-cookies
    name: Reads a browser's cookies
    description: A session cookie logs its holder in with no password and no second factor.
    severity: high
    attack: [T1539]
    match:
      any:
        - all:
            - uses: network\cookies|default\cookies|cookies.sqlite|moz_cookies
            - not:
                command: remove-item|del|erase|rd|rmdir
          within: 10
        - all:
            - uses: --remote-debugging-port*
            - uses: '*getallcookies'
    must_match: Copy-Item "$profileFolder\cookies.sqlite" a.db
    must_not_match: Remove-Item "$profileFolder\cookies.sqlite"

  - id: credential-manager
    name: Lists or reads Windows' saved credentials
    description: They hold passwords for servers, sites and shares.
    severity: medium
    attack: [T1555.004]
    match:
      any:
        - command: vaultcmd
        - command: cmdkey
          with: /list
        - uses: passwordvault|credenumerate*|vaultenumerateitems|krshowkeymgr
    must_match: cmdkey /list
    must_not_match: cmdkey /delete:example

  - id: password-stealer
    name: Uses a tool that collects stored passwords
    description: Such tools empty browsers, vaults and remote access programs in one go.
    severity: critical
    attack: [T1555]
    match:
      any:
        - command: ['*lazagne*', invoke-sessiongopher, invoke-wcmdump, '*sharpdpapi*', '*keethief*',
            get-keepassdatabasekey, invoke-credentialinjection]
        - function: [invoke-sessiongopher, invoke-wcmdump, invoke-credentialinjection]
        - all:
            - function: get-vaultcredential
            - uses: vaultenumerateitems|vaultgetitem*
    must_match: laZagne.exe all
    must_not_match:
      - Get-Command laZagne.exe
      - Get-VaultCredential -Name Example

  - id: wifi-passwords
    name: Shows saved Wi-Fi passwords
    description: They give access to each network that the host has joined.
    severity: high
    attack: [T1555, T1016.002]
    match:
      command: netsh
      with: [wlan, key clear]
    must_match: netsh wlan show profile Example key=clear
    must_not_match: netsh wlan show interfaces

  - id: unprotect-data
    name: Decrypts data that Windows protects for the user
    description: Browsers and other programs guard their passwords this way.
    severity: low
    attack: [T1555]
    match:
      method: protecteddata::unprotect
    must_match: '[Security.Cryptography.ProtectedData]::Unprotect($bytes, $null, 0)'
    must_not_match: '[Security.Cryptography.ProtectedData]::Protect($bytes, $null, 0)'

  - id: search-for-passwords
    name: Searches files or the registry for passwords
    description: Passwords that were left in files are an easy way to more access.
    severity: medium
    attack: [T1552.001]
    match:
      any:
        - command: findstr
          with: [/s*|/si, pass*|*password*|pwd|secret*]
        - command: select-string
          with: password|passwd
          from: get-childitem
        - command: reg
          with: [query, /f pass*|putty\sessions|defaultpassword|*vnc*]
        - command: get-childitem|dir|findstr|select-string|where|get-content|type
          with:
            - [unattend.xml, sysprep.inf, .aws\credentials, '*.kdbx', consolehost_history*, microsoft\credentials,
              accesstokens.json, credentials.db]
        - command: appcmd
          with: [list, /text*]
    must_match: findstr /si password *.txt
    must_not_match: findstr /si error *.txt

  - id: group-policy-passwords
    name: Looks for passwords in Group Policy files
    description: Their encryption key is public, so anyone in the domain can read them.
    severity: critical
    attack: [T1552.006]
    replaces: [search-for-passwords]
    match:
      any:
        - command: get-gpppassword|get-cachedgpppassword|get-gppautologon
        - function: get-gpppassword
        - command: findstr
          with: [cpassword, sysvol]
    must_match: Get-GPPPassword
    must_not_match: Get-GPO -All

  - id: private-keys
    name: Exports or looks for private keys
    description: A private key lets its holder pose as the user or the server.
    severity: medium
    attack: [T1552.004]
    match:
      any:
        - command: export-pfxcertificate
        - command: certutil
          with: -exportpfx
        - command: get-childitem|dir|findstr|where
          with: [/s|-recurse, '*.pfx|*.pem|*.key|*.ppk|id_rsa']
    must_match: certutil -exportPFX my 1 a.pfx
    must_not_match: certutil -store my

  - id: kerberoast
    name: Collects Kerberos tickets to crack or forge
    description: A ticket gives away a service account's password, or stands in for any user.
    severity: critical
    attack: [T1558.003]
    match:
      any:
        - command: ['*rubeus*', invoke-kerberoast, get-domainspnticket, request-spnticket, '*asreproast*', getuserspns*,
            kekeo]
        - function: invoke-kerberoast|get-domainspnticket|invoke-asreproast
        - type: kerberosrequestorsecuritytoken
        - uses: kerberoast /*|asreproast /*|asktgt /*|asktgs /*|tgtdeleg|s4u /user*
        - uses: kerberos::golden
    must_match: Invoke-Kerberoast
    must_not_match: klist

  - id: find-roastable-accounts
    name: Looks for accounts whose tickets can be cracked
    description: This is the step before Kerberoasting.
    severity: medium
    attack: [T1558.003, T1087.002]
    match:
      any:
        - command: setspn
          with: -q|-t
        - command: get-aduser|get-domainuser|get-netuser
          with: doesnotrequirepreauth|-preauthnotrequired|-spn|4194304
    must_match: setspn -Q */*
    must_not_match: setspn -L example

  - id: pass-the-hash
    name: Logs on with a stolen hash or ticket
    description: No password is needed for it.
    severity: critical
    attack: [T1550.002]
    match:
      any:
        - uses: sekurlsa::pth|kerberos::ptt
        - command: [invoke-smbexec, invoke-wmiexec, invoke-thehash, invoke-smbclient, crackmapexec]
        - command: netexec|nxc
          with: smb|winrm|ldap|mssql|rdp|wmi
        - function: invoke-smbexec|invoke-wmiexec
    must_match: Invoke-SMBExec -Target host.example
    must_not_match: Invoke-Command -ComputerName host.example

  - id: password-guessing
    name: Uses a tool that guesses or cracks passwords
    description: Trying a few passwords on many accounts finds the weak ones without locking them.
    severity: critical
    attack: [T1110.003]
    match:
      any:
        - command: [invoke-*passwordspray*, '*msolspray*', '*kerbrute*', invoke-smbautobrute]
        - function: invoke-*passwordspray*
        - command: invoke-bruteforce
          with: -passwordlist|-userlist
        - command: hashcat*
          with: -m|-a|--hash-type
        - command: hydra
          with: [-l|-c, -p|://]
    must_match: [Invoke-DomainPasswordSpray, hydra -l example -P words.txt host.example ssh]
    must_not_match: [Get-PasswordSprayAlert, hydra serve all]

  - id: test-credentials
    name: Tries a password against an account
    description: Done for many accounts or passwords, this is guessing.
    severity: low
    attack: [T1110.001]
    match:
      any:
        - method: validatecredentials
        - all:
            - type: ldapconnection
            - method: bind
        - command: net
          with: [use, ipc$, /user*]
    must_match: $context.ValidateCredentials($name, $secret)
    must_not_match: $context.Dispose()

  - id: capture-logons
    name: Poisons name resolution or forces a host to log on
    description: Other hosts then send their password hashes to the attacker.
    severity: critical
    attack: [T1557.001, T1187]
    match:
      any:
        - command: ['*inveigh*', '*petitpotam*', '*ntlmrelayx*', spoolsample, invoke-internalmonologue,
            invoke-tater]
        - command: responder
          with: -i|--interface
        - function: invoke-inveigh*|invoke-tater
    must_match: Invoke-Inveigh
    must_not_match:
      - Resolve-DnsName host.example
      - function Responder { 1 }; Responder

  - id: abuse-certificates
    name: Uses a tool that abuses certificate services
    description: A wrongly issued certificate logs on as any user, for years.
    severity: critical
    attack: [T1649]
    match:
      any:
        - command: invoke-certify|certipy|forgecert|invoke-whisker
        - command: certify
          with: find|cas|pkiobjects|enum-*|/ca|--ca
        - command: whisker
          with: /target
    must_match: Certify.exe find
    must_not_match:
      - certutil -ping
      - certify renew

  - id: key-logger
    name: Records keystrokes
    description: It captures passwords and messages as they are typed.
    severity: critical
    attack: [T1056.001]
    replaces: [native-api]
    match:
      any:
        - all:
            - uses: getasynckeystate
            - uses: [getkeyboardstate, tounicode, mapvirtualkey, getforegroundwindow, appendalltext, out-file, add-content,
                send-mailmessage, smtpclient]
        - all:
            - uses: setwindowshookex*
            - uses: wh_keyboard_ll|callnexthookex
        - method: setwindowshookex*
          with: '13'
        - all:
            - any:
                - method: iskeydown  # a script asks for these keys to change what it does
                  unwritten: leftshift|rightshift|leftctrl|rightctrl|leftalt|rightalt
                - method: iskeydown  # a variable or a comment can bear any name
                  written: '$|#'
            - command: add-content|out-file|send-mailmessage
        - command: get-keystrokes|keylog*r|start-*keylogger*|invoke-*keylogger*
        - function: get-keystrokes|keylog*r|start-*keylogger*|invoke-*keylogger*
    must_match:
      - $api::GetAsyncKeyState(1); $api::GetKeyboardState($state)
      - if ([Windows.Input.Keyboard]::IsKeyDown($key)) { Add-Content a.log $key }
      - if ([Windows.Input.Keyboard]::IsKeyDown($leftAlt)) { Add-Content a.log $leftAlt }
      - 'if ([Windows.Input.Keyboard]::IsKeyDown(44 <# LeftShift #>)) { Add-Content a.log a }'
    must_not_match:
      - if ([Windows.Input.Keyboard]::IsKeyDown([Windows.Input.Key]::LeftShift)) { Add-Content a.log skipped }
      - $api::GetKeyState(20)
      - Find-Keylogger

  - id: credential-prompt
    name: Asks for a password and reads it in clear text
    description: A false prompt is an easy way to get a user's password.
    severity: medium
    attack: [T1056.002]
    match:
      any:
        - all:
            - method: promptforcredential
            - method: getnetworkcredential
        - command: invoke-loginprompt|invoke-credentialsphish
    must_match: $host.UI.PromptForCredential('a', 'b', '', '').GetNetworkCredential()
    must_not_match: Get-Credential

  - id: sniff-network
    name: Captures network traffic
    description: Traffic can hold passwords and session tokens.
    severity: medium
    attack: [T1040]
    match:
      any:
        - command: netsh
          with: trace start
        - command: pktmon
          with: start|filter
        - command: tshark|dumpcap|windump|tcpdump|add-neteventpacketcaptureprovider
    must_match: netsh trace start capture=yes
    must_not_match: netsh trace show status
