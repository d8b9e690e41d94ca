version: 1
rules:
  - id: uac-bypass
    name: Bypasses User Account Control
    description: A Windows program that elevates by itself is made to start other code, with no prompt.
    severity: critical
    attack: [T1548.002]
    replaces: [event-triggered-program]
    match:
      any:
        - registry: [ms-settings\shell, ms-settings\curver, mscfile\shell, exefile\shell\runas, launcher.systemsettings\shell]
        - registry: folder\shell\open\command
          with: hkcu
        - registry: hkcu\environment
          with: windir
        - command: &uac-tools [invoke-*bypassuac*, invoke-*uacbypass*, bypassuac*, bypass-uac, uacbypass*,
            invoke-envbypass, invoke-eventvwrbypass, invoke-fodhelperbypass, invoke-psuacme,
            invoke-sdcltbypass, akagi32, akagi64]
        - function: *uac-tools
        - command: akagi*|uacme*  # UACMe takes the number of a method; an ACME client has the same name
          with: <number>
    must_match:
      - New-Item HKCU:\Software\Classes\ms-settings\shell\open\command
      - uacme.exe 0
    must_not_match:
      - uacme.exe issue www.example.com
      - Start-Process ms-settings:display
      - Test-UacBypassMitigation

  - id: weaken-uac
    name: Turns off User Account Control or its prompts
    description: Any program of an administrator then gets full rights unasked.
    severity: high
    attack: [T1548.002, T1112]
    replaces: [policy-restriction]
    match:
      any:
        - registry: enablelua|consentpromptbehavioradmin|promptonsecuredesktop
          with: '0'
        - registry: uacdisablenotify
          with: '1'
    must_match: reg add HKLM\Software\Microsoft\Windows\CurrentVersion\Policies\System /v EnableLUA /d 0
    must_not_match: reg add HKLM\Software\Microsoft\Windows\CurrentVersion\Policies\System /v EnableLUA /d 1

  - id: steal-token
    name: Takes over another process's token
    description: The script then acts as that user, often SYSTEM.
    severity: high
    attack: [T1134.001]
    match:
      any:
        - all:
            - uses: duplicatetokenex|duplicatetoken
            - uses: [impersonateloggedonuser, setthreadtoken, createprocesswithtokenw, createprocessasuser]
        - uses: impersonatenamedpipeclient
    must_match: $api::DuplicateTokenEx($a); $api::ImpersonateLoggedOnUser($a)
    must_not_match: $api::GetTokenInformation($a)

  - id: token-tool
    name: Uses a tool that steals tokens or becomes SYSTEM
    description: These tools exist to turn a small foothold into full control.
    severity: critical
    attack: [T1134]
    match:
      any:
        - command: [invoke-tokenmanipulation, '*juicypotato*', '*godpotato*', '*sweetpotato*', '*badpotato*', '*rottenpotato*',
            '*roguepotato*', '*printspoofer*']
        - function: invoke-tokenmanipulation
        - command: get-system
          with: -technique|-pipename|-revtoself
        - command: incognito*
          with: list_tokens|execute -c|add_user
    must_match: [Invoke-TokenManipulation -Enumerate, Get-System -Technique Token]
    must_not_match:
      - Write-Host 'Invoke-TokenManipulation was blocked'
      - function Get-System { Get-CimInstance Win32_ComputerSystem }; Get-System
      - incognito https://files.example

  - id: enable-debug-privilege
    name: Asks for the debug privilege
    description: With it, a process can read and change any other.
    severity: medium
    attack: [T1134]
    match:
      any:
        - uses: sedebugprivilege
        - method: enterdebugmode
    must_match: '[Diagnostics.Process]::EnterDebugMode()'
    must_not_match: Write-Host 'SeDebugPrivilege'

  - id: spoof-parent
    name: Starts a process under a false parent
    description: The process tree then hides who started it.
    severity: high
    attack: [T1134.004]
    match:
      all:
        - uses: updateprocthreadattribute
        - uses: openprocess|get-process|getprocessbyid|getprocessesbyname
    must_match: $parent = $api::OpenProcess($id); $api::UpdateProcThreadAttribute($list)
    must_not_match: ['$api::UpdateProcThreadAttribute($list)', Set-AppId -Name Tool]

  - id: run-as-other-user
    name: Runs a program as another user
    description: This is how stolen passwords are put to use.
    severity: low
    attack: [T1134.002]
    match:
      any:
        - command: runas|nsudo*|advancedrun*
        - command: start-process
          with: -credential
    must_match: runas /user:example notepad
    must_not_match: Start-Process notepad

  - id: privilege-escalation-tool
    name: Uses a tool that looks for ways to gain rights
    description: PowerUp, WinPEAS and their kind list a host's weaknesses for an intruder.
    severity: critical
    attack: [T1068, T1082]
    match:
      any:
        - command: [invoke-privescaudit, invoke-privesccheck, '*winpeas*', sharpup, invoke-seatbelt, invoke-ms16*,
            invoke-serviceabuse, write-servicebinary, write-hijackdll, invoke-nightmare]
        - function: [invoke-privescaudit, invoke-privesccheck, invoke-ms16*, invoke-serviceabuse, find-ms16*]
        - command: seatbelt
          with: -group*|-full
        - command: seatbelt
          path: seatbelt.exe
        - all:
            - command: invoke-allchecks|find-allvulns
            - not:
                function: invoke-allchecks|find-allvulns
    must_match: [Invoke-AllChecks, Seatbelt.exe -group=all]
    must_not_match: ['function Invoke-AllChecks { Test-Path a }; Invoke-AllChecks', seatbelt check]

  - id: inject-process
    name: Writes code into another process and runs it
    description: The code then runs under a trusted program's name.
    severity: critical
    attack: [T1055]
    replaces: [run-shellcode, native-api]
    match:
      any:
        - all:
            - uses: [virtualallocex, ntallocatevirtualmemory, ntmapviewofsection, zwunmapviewofsection, ntunmapviewofsection]
            - uses: [writeprocessmemory, ntwritevirtualmemory, createremotethread, ntcreatethreadex, queueuserapc,
                setthreadcontext, rtlcreateuserthread]
        - command: mavinject
          with: /injectrunning
        - command: [invoke-shellcode, invoke-dllinjection, invoke-reflectivepeinjection, invoke-psinject, start-hollow]
        - function: [invoke-shellcode, invoke-dllinjection, invoke-reflectivepeinjection, invoke-psinject, start-hollow]
    must_match: $api::VirtualAllocEx($p); $api::CreateRemoteThread($p)
    must_not_match: $api::OpenProcess($p); $api::CloseHandle($p)

  - id: run-shellcode
    name: Puts machine code in memory and runs it
    description: Shellcode runs with no file, and is how implants such as Meterpreter and Beacon start.
    severity: critical
    attack: [T1055, T1620]
    replaces: [native-api]
    match:
      all:
        - uses: virtualalloc|virtualprotect|heapcreate|ntallocatevirtualmemory|zwallocatevirtualmemory
        - uses: [createthread, getdelegateforfunctionpointer, callwindowproc*, createfiber, enumsystem*, enumwindows,
            enumchildwindows, enumdesktop*, enumfonts*, enumresourcetypes*, enumuilanguages*, enumdateformats*]
        - uses: marshal::copy|memset|rtlmovememory|memcpy|writebyte
    must_match: $m = $api::VirtualAlloc(0); [Runtime.InteropServices.Marshal]::Copy($b, 0, $m, 0); $api::CreateThread($m)
    must_not_match: $m = [Runtime.InteropServices.Marshal]::AllocHGlobal(4); [Runtime.InteropServices.Marshal]::Copy($b,
      0, $m, 0)

  - id: allocate-raw-memory
    name: Asks Windows for raw memory that can hold machine code
    description: Shellcode loaders start so. A script that only needs a buffer takes one from .NET.
    severity: high
    attack: [T1620, T1106]
    replaces: [native-api]
    match:
      import: '*!virtualalloc|*!virtualallocexnuma|*!ntallocatevirtualmemory|*!zwallocatevirtualmemory'
    must_match: Add-Type -Name A -MemberDefinition '[DllImport("kernel32")] public static extern IntPtr VirtualAlloc();'
    must_not_match: Add-Type -Name A -MemberDefinition '[DllImport("kernel32")] public static extern IntPtr LocalAlloc();'

  - id: change-group-policy
    name: Changes Group Policy
    description: A policy reaches every computer and user that it is linked to.
    severity: medium
    attack: [T1484.001]
    match:
      any:
        - command: new-gpo|set-gpregistryvalue|new-gplink|new-gpoimmediatetask|sharpgpoabuse
        - registry: grouppolicyrefreshtime*
    must_match: New-GPLink -Name Example -Target $ou
    must_not_match: Get-GPO -All

  - id: shell-from-elevating-program
    name: Starts a shell from a program that Windows elevates silently
    description: These programs start no shell by themselves, so one was probably hijacked to bypass UAC.
    severity: high
    attack: [T1548.002]
    parent: [eventvwr.exe, fodhelper.exe, computerdefaults.exe, sdclt.exe, wsreset.exe, changepk.exe, slui.exe,
      sysprep.exe, cliconfg.exe, consent.exe]
    match:
      command: cmd|powershell|pwsh|wscript|cscript|mshta
    must_match: cmd /c dir
    must_not_match: splwow64.exe 8192

  - id: shell-from-unlikely-program
    name: Starts a shell from a program that never needs one
    description: Code was probably injected into that program, or loaded by it.
    severity: high
    attack: [T1055]
    parent: [lsass.exe, smss.exe, csrss.exe, wininit.exe, spoolsv.exe, searchindexer.exe, notepad.exe, calc.exe,
      mspaint.exe]
    match:
      command: cmd|powershell|pwsh|wscript|cscript|mshta
    must_match: cmd /c dir
    must_not_match: splwow64.exe 8192

  - id: whoami-as-system
    name: Asks who it is while running as SYSTEM
    description: An intruder checks this after gaining privileges. A service has no need to.
    severity: high
    attack: [T1033]
    replaces: [current-user]
    user: '*\system'
    match:
      command: whoami
    must_match: whoami
    must_not_match: hostname

  - id: write-to-pipe-for-token
    name: Has a shell write to a named pipe
    description: Run as a service, this lets the pipe's owner take its SYSTEM token.
    severity: high
    attack: [T1134.001]
    match:
      command: cmd
      with: echo *> \\.\pipe\*|echo *>\\.\pipe\*
    must_match: cmd /c "echo abc > \\.\pipe\abc"
    must_not_match: cmd /c "echo abc > abc.txt"
