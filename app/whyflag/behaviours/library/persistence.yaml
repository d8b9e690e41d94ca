version: 1
rules:
  - id: registry-run-key
    name: Adds a program to the registry's Run keys
    description: The program then starts at every logon.
    severity: medium
    attack: [T1547.001]
    match:
      registry: [currentversion\run, currentversion\runonce, currentversion\runonceex, currentversion\runservices*,
        policies\explorer\run]
    must_match:
      - reg add HKCU\Software\Microsoft\Windows\CurrentVersion\Run /v Note /d notepad.exe
      - Set-ItemProperty HKCU:\Software\Microsoft\Windows\CurrentVersion\Run Note notepad.exe
    must_not_match: Get-ItemProperty HKCU:\Software\Microsoft\Windows\CurrentVersion\Run

  - id: script-at-logon
    name: Sets a hidden or remote script to run at every logon
    description: Ordinary software registers a program, and not a hidden shell or a web address.
    severity: high
    attack: [T1547.001, T1059]
    replaces: [registry-run-key]
    match:
      command: reg|set-itemproperty|new-itemproperty|new-item|set-item
      with:
        - currentversion\run|currentversion\runonce
        - [-encodedcommand, -windowstyle h*, -w h*, mshta, iex, downloadstring, 'javascript:*', 'vbscript:*']
    must_match: reg add HKCU\Software\Microsoft\Windows\CurrentVersion\Run /v a /d "powershell -w hidden -c Get-Date"
    must_not_match: reg add HKCU\Software\Microsoft\Windows\CurrentVersion\Run /v a /d notepad.exe

  - id: startup-folder
    name: Puts a file in the Startup folder
    description: The file then opens at every logon.
    severity: medium
    attack: [T1547.001]
    match:
      any:
        - command: [out-file, set-content, add-content, new-item, copy-item, move-item, copy, xcopy, move, invoke-webrequest]
          with: programs\startup
        - method: createshortcut|writealltext|writeallbytes|downloadfile|file::copy
          with: programs\startup
        - all:
            - method: getfolderpath
              with: startup|commonstartup|7|24
            - any:
                - command: out-file|set-content|add-content|new-item|copy-item|move-item|copy|xcopy|move
                - method: createshortcut|writealltext|writeallbytes|downloadfile
          within: 5
        - registry: shell folders
          with: startup
    must_match: Copy-Item a.txt "$env:APPDATA\Microsoft\Windows\Start Menu\Programs\Startup"
    must_not_match: Get-ChildItem "$env:APPDATA\Microsoft\Windows\Start Menu\Programs\Startup"

  - id: winlogon-helper
    name: Changes what Winlogon starts
    description: The program then runs at every logon, before the desktop.
    severity: high
    attack: [T1547.004]
    match:
      registry: winlogon
      with: userinit|shell|notify|taskman|mpnotify
    must_match: reg add "HKLM\Software\Microsoft\Windows NT\CurrentVersion\Winlogon" /v Userinit /d a.exe
    must_not_match: reg query "HKLM\Software\Microsoft\Windows NT\CurrentVersion\Winlogon" /v Userinit

  - id: lsa-package
    name: Registers a DLL with the Local Security Authority
    description: The DLL is loaded into LSASS at boot, where it sees passwords.
    severity: high
    attack: [T1547.005, T1547.002]
    match:
      registry: security packages|authentication packages|lsadbextpt|directoryserviceextpt
    must_match: Set-ItemProperty HKLM:\System\CurrentControlSet\Control\Lsa 'Security Packages' example
    must_not_match: Get-ItemProperty HKLM:\System\CurrentControlSet\Control\Lsa 'Security Packages'

  - id: password-filter
    name: Registers a password filter or a network provider
    description: Such a DLL is given each password in clear text.
    severity: high
    attack: [T1556.002]
    match:
      registry: notification packages|networkprovider\order|services\*\networkprovider
    must_match: reg add HKLM\System\CurrentControlSet\Control\Lsa /v "Notification Packages" /d example
    must_not_match:
      - reg query HKLM\System\CurrentControlSet\Control\Lsa
      - reg add HKLM\Software\Policies\Microsoft\Windows\NetworkProvider\HardenedPaths /v a /d b

  - id: boot-autostart
    name: Registers code to load at boot or logon
    description: These lesser-known autostart places are seldom checked.
    severity: medium
    attack: [T1547]
    match:
      registry: [print\monitors, print processors, timeproviders, active setup\installed components, bootexecute,
        bootverificationprogram, startupprograms, initialprogram, currentversion\windows load, contextmenuhandlers,
        shellserviceobjectdelayload]
    must_match: reg add HKLM\System\CurrentControlSet\Control\Print\Monitors\Example /v Driver /d a.dll
    must_not_match: reg query HKLM\System\CurrentControlSet\Control\Print\Monitors

  - id: install-driver
    name: Installs a driver
    description: A driver runs in the kernel, above every security product.
    severity: low
    attack: [T1547.006]
    match:
      any:
        - command: pnputil
          with: /add-driver|-a|-i
        - command: sc
          with: [create, kernel]
    must_match: pnputil /add-driver a.inf
    must_not_match: pnputil /enum-drivers

  - id: create-shortcut
    name: Creates or changes a shortcut
    description: A shortcut can start something other than what it shows.
    severity: info
    attack: [T1547.009]
    match:
      method: createshortcut
    must_match: $shell.CreateShortcut('a.lnk')
    must_not_match: Remove-Item a.lnk

  - id: logon-script
    name: Sets a logon script for the user
    description: The script then runs at every logon, and this value has almost no ordinary use.
    severity: high
    attack: [T1037.001]
    match:
      registry: userinitmprlogonscript
    must_match: reg add HKCU\Environment /v UserInitMprLogonScript /d a.bat
    must_not_match: reg add HKCU\Environment /v EDITOR /d notepad

  - id: scheduled-task
    name: Creates or changes a scheduled task
    description: A task runs a program again and again, also after a restart.
    severity: low
    attack: [T1053.005]
    match:
      any:
        - command: schtasks
          with: /create|/change
        - command: register-scheduledtask|set-scheduledtask|register-scheduledjob
        - command: at
          with: ['*:*', /interactive|cmd|*.exe]
        - method: registertaskdefinition|registertask
        - uses: ps_scheduledtask
    must_match:
      - schtasks /create /tn Example /tr notepad.exe /sc daily
      - Register-ScheduledTask -TaskName Example -Action $action
    must_not_match: schtasks /query

  - id: scheduled-hidden-script
    name: Schedules encoded or downloaded code
    description: The code comes back after every restart, and cannot be seen in the task.
    severity: high
    attack: [T1053.005, T1059]
    replaces: [scheduled-task]
    match:
      command: schtasks|new-scheduledtaskaction
      with: -encodedcommand|mshta|iex|downloadstring|frombase64string|regsvr32 *http*
    must_match: schtasks /create /tn a /sc daily /tr "powershell -enc ZQBjAGgAbwAgAGgAaQA="
    must_not_match: schtasks /create /tn a /sc daily /tr "powershell -file a.ps1"

  - id: create-service
    name: Creates or changes a service
    description: A service starts at boot and runs as SYSTEM.
    severity: low
    attack: [T1543.003]
    match:
      any:
        - command: sc
          with: [create|config|failure, binpath*|command*]
        - command: new-service
        - registry: currentcontrolset\services
          with: imagepath|servicedll|failurecommand
    must_match: sc.exe create Example binPath= C:\a.exe
    must_not_match: sc.exe query Example

  - id: service-runs-shell
    name: Creates a service that runs a shell, or a file in a temporary or public folder
    description: Real services are programs of their own; a shell in their place is how remote tools get SYSTEM.
    severity: high
    attack: [T1543.003, T1569.002]
    replaces: [create-service]
    match:
      any:
        - command: sc|new-service
          with:
            - binpath*|-binarypathname
            - &service-shells cmd /*|cmd.exe|powershell -*|powershell.exe|comspec|mshta|rundll32|regsvr32|wscript|\temp\*.exe|users\public
        - registry: currentcontrolset\services
          with: [imagepath, *service-shells]
    must_match: sc.exe create Example binPath= "cmd /c echo hello"
    must_not_match:
      - sc.exe create Example binPath= C:\a.exe
      - New-Service Example -BinaryPathName C:\Tools\PowerShell\agent.exe

  - id: service-event-runs-shell
    name: Is a new service that runs a shell, or a file in a temporary or public folder
    description: Real services are installed programs. This is how remote tools get SYSTEM, and how malware stays.
    severity: high
    attack: [T1543.003, T1569.002]
    event_id: [7045, 4697]
    match:
      any:
        - command: cmd|powershell|pwsh|wscript|cscript|mshta
        - command: rundll32|regsvr32
          with: &drop-folders \temp\|\tmp\|%temp%|%tmp%|users\public|%public%|appdata|perflogs|programdata|$env:temp|$env:public
        - command: '*'
          path: \temp\*.exe|users\public\*.exe|perflogs\*.exe|\admin$\*.exe
    must_match: ['rundll32 C:\Windows\Temp\a.dll,Start', cmd /c dir, C:\Users\Public\a.exe]
    must_not_match: [C:\Windows\System32\svchost.exe -k netsvcs, C:\Windows\Temp\a.sys]

  - id: hidden-system-task
    name: Creates a hidden task that runs as SYSTEM
    description: It has full rights, and Task Scheduler does not list it unless asked.
    severity: high
    attack: [T1053.005, T1564]
    replaces: [scheduled-task]
    match:
      any:
        - all:
            - any:
                - command: new-scheduledtasksettingsset
                  with: -hidden
                  without: -hidden false
                - property: hidden
                  with: true|1
            - any:
                - command: register-scheduledtask|new-scheduledtaskprincipal
                  with: &system system<end>|s-1-5-18|localsystem
                - method: registertaskdefinition
                  with: *system
                - property: userid
                  with: *system
        - uses: <hidden>true</hidden>
          with: <userid>s-1-5-18|<userid>*system</userid>
        - command: schtasks
          with: [/create, /ru system|/ru nt authority\system, -windowstyle h*|-w h*|-w 1|--headless]
    must_match:
      - Register-ScheduledTask a -Action $b -Settings (New-ScheduledTaskSettingsSet -Hidden) -User SYSTEM
      - schtasks /create /tn a /sc onstart /ru SYSTEM /tr "powershell -w hidden -f C:\a.ps1"
    must_not_match:
      - Register-ScheduledTask a -Action $b -Settings (New-ScheduledTaskSettingsSet) -User SYSTEM
      - Register-ScheduledTask a -Action $b -Settings (New-ScheduledTaskSettingsSet -Hidden) -User example

  - id: task-event-hidden-as-system
    name: Is a hidden task that runs as SYSTEM
    description: It has full rights, and Task Scheduler does not list it unless asked.
    severity: high
    attack: [T1053.005, T1564]
    hidden_task_user: [s-1-5-18, system, '*\system', localsystem, '*\localsystem']
    match:
      command: '*'
    must_match: [cmd /c dir, C:\ProgramData\Example\a.exe]
    must_not_match: '# no command'

  - id: task-event-runs-unseen
    name: Is a new task that runs a hidden shell, or uses a temporary or public folder
    description: Remote tools run one command so and collect its output there. Installed software keeps its tasks' files elsewhere.
    severity: high
    attack: [T1053.005]
    event_id: [4698, 4702]
    match:
      any:
        - command: powershell|pwsh|conhost
          with: -windowstyle h*|-w h*|-w 1|-encodedcommand|-e|-ec|--headless
        - command: cmd|powershell|pwsh|wscript|cscript|mshta|rundll32|regsvr32
          with: \temp\|%temp%|%tmp%|users\public|%public%|perflogs|$env:temp|$env:public
        - command: '*'
          path: users\public\*.exe|perflogs\*.exe
    must_match: ['cmd.exe /C hostname > %windir%\Temp\a.tmp', powershell -w hidden -f C:\a.ps1]
    must_not_match: powershell -File C:\Tools\a.ps1

  - id: wmi-subscription
    name: Creates a WMI event consumer that runs code
    description: It survives restarts, runs as SYSTEM, and leaves no file.
    severity: high
    attack: [T1546.003]
    match:
      any:
        - command: set-wmiinstance|new-ciminstance|wmic
          with: commandlineeventconsumer|activescripteventconsumer|__filtertoconsumerbinding
          without: get|delete
        - command: mofcomp
          with: subscription|\temp\|users\public|appdata|programdata
    must_match: New-CimInstance -Namespace root/subscription -ClassName CommandLineEventConsumer
    must_not_match:
      - Get-CimInstance -Namespace root/subscription -ClassName CommandLineEventConsumer
      - mofcomp cimwin32.mof

  - id: accessibility-backdoor
    name: Replaces an accessibility program
    description: Those programs start from the logon screen as SYSTEM, with no password.
    severity: critical
    attack: [T1546.008]
    match:
      any:
        - registry: image file execution options
          with: sethc*|utilman*|osk.exe|magnify*|narrator*|displayswitch*|atbroker*
        - command: copy-item|copy|xcopy|robocopy|move-item|move|mklink|takeown
          with:
            - [system32\sethc.exe, system32\utilman.exe, system32\osk.exe, system32\magnify.exe, system32\narrator.exe,
              system32\displayswitch.exe, system32\atbroker.exe]
    must_match: copy a.exe C:\Windows\System32\sethc.exe
    must_not_match: Get-FileHash C:\Windows\System32\sethc.exe

  - id: debugger-hijack
    name: Sets a program to start in place of another, or when it ends
    description: A debugger entry runs each time that the other program does.
    severity: high
    attack: [T1546.012]
    match:
      any:
        - registry: image file execution options
          with: debugger|globalflag|verifierdlls
        - registry: silentprocessexit|aedebug
    must_match: reg add "HKLM\Software\Microsoft\Windows NT\CurrentVersion\Image File Execution Options\a.exe" /v
      Debugger /d b.exe
    must_not_match: reg query "HKLM\Software\Microsoft\Windows NT\CurrentVersion\Image File Execution Options"

  - id: dll-in-every-process
    name: Registers a DLL to load into every process
    description: AppInit and AppCert DLLs run inside other programs.
    severity: high
    attack: [T1546.010]
    match:
      registry: appinit_dlls|appcertdlls|autodialdll
    must_match: reg add "HKLM\Software\Microsoft\Windows NT\CurrentVersion\Windows" /v AppInit_DLLs /d a.dll
    must_not_match: reg query "HKLM\Software\Microsoft\Windows NT\CurrentVersion\Windows" /v AppInit_DLLs

  - id: com-hijack
    name: Points a COM class at other code
    description: Each program that uses the class then loads that code.
    severity: medium
    attack: [T1546.015]
    match:
      registry: clsid
      with: inprocserver32|localserver32|treatas|scriptleturl
    must_match: reg add HKCU\Software\Classes\CLSID\{0}\InprocServer32 /ve /d a.dll
    must_not_match: reg query HKCU\Software\Classes\CLSID

  - id: event-triggered-program
    name: Registers a program to run on an everyday event
    description: It then starts with a screen saver, a shell, a file type or netsh.
    severity: medium
    attack: [T1546]
    match:
      any:
        - registry: scrnsave.exe|shell\open\command|telemetrycontroller|accessibility\ats|app paths
        - registry: command processor
          with: autorun
        - command: netsh
          with: add helper
        - command: assoc|ftype
          with: '*=*'
        - command: sdbinst|register-cimprovider
        - registry: appcompatflags\installedsdb|appcompatflags\custom
    must_match: netsh add helper a.dll
    must_not_match: netsh show helper

  - id: powershell-profile
    name: Writes to a PowerShell profile
    description: A profile runs each time that PowerShell starts.
    severity: low
    attack: [T1546.013]
    match:
      command: add-content|set-content|out-file
      with: $profile|*profile.ps1
    must_match: Add-Content $PROFILE 'Get-Date'
    must_not_match: Get-Content $PROFILE

  - id: office-startup
    name: Adds something that Office loads when it starts
    description: Add-ins and templates run inside a trusted program at each start.
    severity: medium
    attack: [T1137]
    match:
      any:
        - registry: [office test, outlook\webview, outlook\today, office\*addins, loadmacroprovideronboot]
        - command: out-file|set-content|add-content|new-item|copy-item|move-item|copy|xcopy|move
          with:
            - [xlstart, word\startup, vbaproject.otm, normal.dotm, microsoft\addins, '*.xll', '*.wll', '*.xlam', '*.ppam']
        - method: registerxll
    must_match: Copy-Item a.xlam "$env:APPDATA\Microsoft\Excel\XLSTART"
    must_not_match: Copy-Item a.xlsx C:\Reports

  - id: create-account
    name: Creates an account
    description: A new account is a way back in that needs no malware.
    severity: low
    attack: [T1136.001]
    match:
      any:
        - command: net|net1
          with: [user, /add]
        - command: new-localuser|new-aduser
        - command: dsadd
          with: user
    must_match: net user example /add
    must_not_match: net user example

  - id: add-administrator
    name: Adds an account to a privileged group
    description: The account can then do anything on the host or in the domain.
    severity: medium
    attack: [T1098.007, T1078.003]
    match:
      any:
        - command: net|net1
          with: [localgroup|group, /add, admin*|remote desktop users]
        - command: add-localgroupmember|add-adgroupmember
          with: admin*|s-1-5-32-544|remote desktop users
    must_match: net localgroup Administrators example /add
    must_not_match: net localgroup Administrators

  - id: change-account
    name: Changes an account's password, name or state
    description: A changed account can be used by whoever changed it.
    severity: low
    attack: [T1098]
    match:
      any:
        - command: [set-adaccountpassword, set-localuser, rename-localuser, enable-localuser, set-adaccountcontrol]
        - command: net|net1
          with: [user, '/active:yes|/expires|/passwordchg']
        - method: setpassword
    must_match: Enable-LocalUser Guest
    must_not_match: Get-LocalUser Guest

  - id: web-server-module
    name: Adds code to a web, mail or Remote Desktop server
    description: A module or page there answers requests from outside, as a web shell does.
    severity: medium
    attack: [T1505]
    match:
      any:
        - command: appcmd
          with: install module|add module
        - command: new-webglobalmodule|install-transportagent
        - command: out-file|set-content|add-content|new-item|copy-item|move-item|copy|xcopy|move
          with: [wwwroot, '*.aspx|*.asp|*.ashx|*.jsp|*.php']
        - registry: termservice\parameters
          with: servicedll
    must_match: Copy-Item a.aspx C:\inetpub\wwwroot
    must_not_match: Copy-Item a.html C:\inetpub\wwwroot

  - id: browser-extension
    name: Makes a browser load an extension
    description: An extension reads every page and password.
    severity: medium
    attack: [T1176.001]
    match:
      any:
        - uses: --load-extension*
        - registry: extensioninstallforcelist
    must_match: chrome.exe --load-extension=C:\a
    must_not_match: chrome.exe --incognito

  - id: bits-notify-command
    name: Sets a BITS job to run a command
    description: The job survives restarts, and Windows runs the command for it.
    severity: high
    attack: [T1197]
    match:
      command: bitsadmin
      with: /setnotifycmdline
    must_match: bitsadmin /SetNotifyCmdLine job notepad.exe NULL
    must_not_match: bitsadmin /list

  - id: hijack-dotnet-profiler
    name: Sets a profiler DLL for .NET programs
    description: Every .NET program then loads that DLL.
    severity: high
    attack: [T1574.012]
    match:
      any:
        - command: set|setx|reg|set-itemproperty|new-itemproperty|new-item|set-item
          with: cor_profiler*|cor_enable_profiling
        - method: setenvironmentvariable
          with: cor_profiler*|cor_enable_profiling
    must_match: setx COR_ENABLE_PROFILING 1
    must_not_match: setx EDITOR notepad

  - id: plant-system-dll
    name: Copies a DLL under the name of one of Windows' own
    description: A program that looks in that folder first then loads the planted DLL.
    severity: medium
    attack: [T1574.001]
    match:
      command: copy-item|copy|xcopy|robocopy|move-item|move
      with:
        - ['*\amsi.dll', '*\version.dll', '*\wlbsctrl.dll', '*\ualapi.dll', '*\oci.dll', '*\wbemcomn.dll', '*\cryptbase.dll',
          '*\dbghelp.dll', '*\mpclient.dll', '*\tsmsisrv.dll', '*\spool\*.dll']
    must_match: copy a.dll C:\Tools\version.dll
    must_not_match: copy a.dll C:\Tools\b.dll

  - id: autostart-from-temporary-folder
    name: Sets a file in a temporary or public folder to start by itself
    description: Ordinary software is not installed there.
    severity: high
    attack: [T1547.001, T1053.005]
    replaces: [registry-run-key, scheduled-task]
    match:
      any:
        - registry: currentversion\run|currentversion\runonce
          with: users\public|windows\temp|%temp%|%public%|$env:temp|appdata\local\temp
        - command: schtasks
          with: [/create, users\public|%temp%|%public%|appdata\local\temp]
    must_match: reg add HKCU\Software\Microsoft\Windows\CurrentVersion\Run /v a /d C:\Users\Public\a.txt
    must_not_match: reg add HKCU\Software\Microsoft\Windows\CurrentVersion\Run /v a /d C:\Tools\a.exe

  - id: autostart-script-from-profile
    name: Sets a Windows script or library in AppData to start by itself
    description: Software that installs there registers its own program, and not a script host.
    severity: high
    attack: [T1547.001, T1053.005]
    replaces: [registry-run-key, scheduled-task, run-script-host]
    match:
      any:
        - registry: currentversion\run|currentversion\runonce
          with: &hosted-in-profile [wscript|cscript|mshta|rundll32|regsvr32|*.vbs|*.vbe|*.jse|*.hta, appdata|localappdata]
        - command: schtasks|new-scheduledtaskaction
          with: *hosted-in-profile
    must_match:
      - schtasks /create /tn a /sc minute /tr "wscript %APPDATA%\a.js"
      - Set-ItemProperty HKCU:\Software\Microsoft\Windows\CurrentVersion\Run a "$env:APPDATA\a.vbs"
    must_not_match:
      - schtasks /create /tn a /sc minute /tr "%APPDATA%\Tool\update.exe"
      - schtasks /create /tn a /sc minute /tr "wscript C:\Tools\a.js"

  - id: new-administrator
    name: Creates an administrator, or adds one to the domain
    description: This is the usual back door after a break-in.
    severity: high
    attack: [T1136.001, T1098.007]
    replaces: [create-account, add-administrator]
    match:
      any:
        - all:
            - command: net|net1
              with: [user, /add]
            - command: net|net1
              with: [localgroup admin*, /add]
        - command: net|net1
          with: [/add, domain admins|enterprise admins]
        - command: add-adgroupmember
          with: domain admins|enterprise admins
    must_match: net group "Domain Admins" example /add /domain
    must_not_match: net group "Domain Admins" /domain

  - id: shell-from-web-server
    name: Starts a shell from a web server
    description: This is how a web shell runs its commands.
    severity: high
    attack: [T1505.003]
    parent: [w3wp.exe, httpd.exe, nginx.exe, php-cgi.exe, 'tomcat*.exe', umworkerprocess.exe]
    match:
      command: cmd|powershell|pwsh|wscript|cscript|mshta
    must_match: cmd /c dir
    must_not_match: splwow64.exe 8192

  - id: shell-from-database
    name: Starts a shell from a database server
    description: Whoever has a database login, or an injection, runs commands this way.
    severity: high
    attack: [T1505.001]
    parent: [sqlservr.exe, mysqld.exe]
    match:
      command: cmd|powershell|pwsh|wscript|cscript|mshta
    must_match: cmd /c dir
    must_not_match: splwow64.exe 8192

  - id: shell-from-logon-screen
    name: Starts a shell from a program of the logon screen
    description: A replaced accessibility tool gives a SYSTEM shell with no password.
    severity: high
    attack: [T1546.008]
    parent: [sethc.exe, utilman.exe, osk.exe, magnify.exe, narrator.exe, displayswitch.exe, atbroker.exe,
      winlogon.exe, logonui.exe]
    match:
      command: cmd|powershell|pwsh|wscript|cscript|mshta
    must_match: cmd /c dir
    must_not_match: splwow64.exe 8192
