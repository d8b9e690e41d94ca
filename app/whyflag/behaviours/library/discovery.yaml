version: 1
rules:
  - id: current-user
    name: Looks up who is logged on
    description: It is among the first things that an intruder checks, and an everyday command too.
    severity: info
    attack: [T1033]
    match:
      any:
        - command: whoami|quser|qwinsta
        - command: query
          with: user|session
        - method: windowsidentity::getcurrent
    must_match: whoami /all
    must_not_match: Write-Host whoami

  - id: system-information
    name: Reads details of the system
    description: An intruder uses them to choose the next step.
    severity: info
    attack: [T1082]
    match:
      any:
        - command: systeminfo|hostname|ver|get-computerinfo|get-hotfix|msinfo32
        - command: get-wmiobject|get-ciminstance
          with:
            - [win32_operatingsystem, win32_computersystem, win32_bios, win32_processor, win32_quickfixengineering,
              win32_baseboard]
        - command: wmic
          with: os|computersystem|bios|cpu|baseboard|qfe|memphysical|diskdrive
          without: call
        - command: reg|get-itemproperty
          with: machineguid|windows nt\currentversion|hardware\description|disk\enum
          without: add|winlogon
    must_match: systeminfo
    must_not_match: Get-Date

  - id: list-local-accounts
    name: Lists local accounts
    description: An intruder looks for accounts to take over.
    severity: info
    attack: [T1087.001]
    match:
      any:
        - command: net|net1
          with: user|users
          without: /add|/delete|/domain|/active*
        - command: get-localuser
        - command: get-wmiobject|get-ciminstance|wmic
          with: win32_useraccount|useraccount
    must_match: net user
    must_not_match: net user example /add

  - id: list-domain-accounts
    name: Lists domain accounts
    description: An intruder looks for accounts to take over.
    severity: low
    attack: [T1087.002]
    match:
      any:
        - command: net|net1
          with: [user|users, /domain]
          without: /add|/delete
        - command: get-aduser|get-adobject
          with: -filter|-ldapfilter
        - command: dsquery
          with: user|*objectcategory*
        - command: get-domainuser|get-netuser|ldifde|csvde
        - uses: [objectcategory=user, objectcategory=person, objectclass=user, samaccounttype*, admincount*]
    must_match: net user /domain
    must_not_match: net use

  - id: list-groups
    name: Lists groups or their members
    description: This shows who the administrators are.
    severity: info
    attack: [T1069]
    match:
      any:
        - command: net|net1
          with: localgroup|group|groups
          without: /add|/delete
        - command: [get-localgroup, get-localgroupmember, get-adgroup, get-adgroupmember, get-adprincipalgroupmembership,
            get-domaingroup*, get-netgroup*, get-netlocalgroup*]
        - command: get-wmiobject|get-ciminstance|wmic|dsquery
          with: win32_group|group
        - uses: objectcategory=group
    must_match: net group "Domain Admins" /domain
    must_not_match: net localgroup Users example /add

  - id: list-hosts
    name: Lists other computers
    description: An intruder looks for where to go next.
    severity: low
    attack: [T1018]
    match:
      any:
        - command: net|net1
          with: view|domain computers|domain controllers
        - command: nltest
          with: /dclist*|/dsgetdc*
        - command: get-adcomputer
          with: -filter|-ldapfilter
        - command: [get-addomaincontroller, get-domaincomputer, get-netcomputer, get-domaincontroller, get-netdomaincontroller,
            get-netneighbor, adidnsdump]
        - command: arp
          with: -a
        - command: dsquery
          with: computer|server
        - uses: objectcategory=computer|objectclass=computer
    must_match: nltest /dclist:example
    must_not_match: nltest /sc_query:example

  - id: list-trusts
    name: Lists the domain's trusts
    description: A trust is a path into another domain.
    severity: low
    attack: [T1482]
    match:
      any:
        - command: nltest
          with: /domain_trusts|/trusted_domains|/all_trusts
        - command: [get-adtrust, get-domaintrust*, get-netdomaintrust, get-foresttrust, get-netforesttrust]
        - uses: trusteddomain|trustdmp|getalltrustrelationships
    must_match: nltest /domain_trusts
    must_not_match: nltest /sc_query:example

  - id: map-directory
    name: Maps Active Directory with an attacker's tool
    description: BloodHound, PowerView and AdFind show the shortest way to domain administrator.
    severity: high
    attack: [T1087.002, T1069.002, T1482]
    match:
      any:
        - command: ['*bloodhound*', '*sharphound*', '*azurehound*', adfind, sharpview, adrecon, invoke-adrecon,
            invoke-userhunter, find-domainuserlocation, find-localadminaccess, invoke-enumeratelocaladmin, invoke-aclscanner,
            find-interestingdomainacl, find-gpocomputeradmin, invoke-sharefinder, find-domainshare, invoke-filefinder,
            find-interestingdomainsharefile, get-domaintrustmapping, invoke-mapdomaintrust]
        # Admins give their own helpers these names too, but not PowerView's switches.
        - command: get-domainuser|get-netuser|get-domaincomputer|get-netcomputer
          with: -spn|-preauthnotrequired|-unconstrained|-trustedtoauth|-admincount|-allowdelegation
        - function: invoke-bloodhound|invoke-userhunter|find-localadminaccess
    must_match:
      - Invoke-BloodHound -CollectionMethod All
      - Get-DomainUser -SPN
    must_not_match:
      - Get-DomainUser -Name example
      - Get-ADDomain
      - Invoke-ADReconcile

  - id: network-configuration
    name: Reads the network's configuration
    description: It shows an intruder what can be reached.
    severity: info
    attack: [T1016]
    match:
      any:
        - command: ipconfig
          without: /flushdns|/renew|/release|/registerdns
        - command: route
          with: print
        - command: [nbtstat, getmac, get-netipconfiguration, get-netipaddress, get-netroute, get-dnsclientserveraddress,
            get-dnsclientcache]
        - command: netsh
          with: show
        - command: net|net1
          with: config
        - command: get-wmiobject|get-ciminstance
          with: win32_networkadapterconfiguration
    must_match: ipconfig /all
    must_not_match: ipconfig /flushdns

  - id: public-address
    name: Looks up its public address or location
    description: Malware reports this to its owner, or uses it to choose victims.
    severity: low
    attack: [T1016.001, T1614]
    match:
      uses: [ipinfo.io, ipify.org, ifconfig.me, icanhazip.com, ip-api.com, checkip.*, ipapi.co, ident.me, myexternalip.com]
    must_match: irm https://api.ipify.org
    must_not_match: irm https://files.example/status

  - id: network-connections
    name: Lists network connections
    description: They show which servers the host talks to.
    severity: info
    attack: [T1049]
    match:
      any:
        - command: [netstat, get-nettcpconnection, get-netudpendpoint, get-smbconnection, get-smbsession, get-netsession]
        - command: net|net1
          with: session|sessions
    must_match: netstat -ano
    must_not_match: Test-Connection host.example

  - id: list-shares
    name: Lists network shares
    description: Shares hold the data that intruders steal or encrypt.
    severity: low
    attack: [T1135]
    match:
      any:
        - command: net|net1
          with: view \\*|share
          without: /delete|*=*
        - command: [get-smbshare, invoke-sharefinder, find-domainshare, get-netshare, '*snaffler*', '*sharpshares*']
        - command: get-wmiobject|get-ciminstance
          with: win32_share
    must_match: net view \\host.example
    must_not_match: net share Example /delete

  - id: scan-ports
    name: Scans for open ports
    description: It finds services to attack on other hosts.
    severity: medium
    attack: [T1046]
    match:
      command: nmap|masscan|*portscan*|advanced_ip_scanner*|netscan*|fscan*|rustscan
    must_match: nmap host.example
    must_not_match: Test-Connection host.example

  - id: probe-port
    name: Tries a port of another host
    description: Done over many ports or hosts, this is a scan.
    severity: info
    attack: [T1046]
    match:
      any:
        - command: test-netconnection
          with: -port
        - all:
            - type: tcpclient
            - method: connect|connectasync|beginconnect
    must_match: Test-NetConnection host.example -Port 443
    must_not_match: Test-NetConnection host.example

  - id: list-processes
    name: Lists processes
    description: They show which security products run, and what is worth reading.
    severity: info
    attack: [T1057]
    match:
      any:
        - command: tasklist|get-process|qprocess
        - command: get-wmiobject|get-ciminstance
          with: win32_process
        - command: wmic
          with: process
          without: call|delete
    must_match: tasklist /v
    must_not_match: taskkill /im notepad.exe

  - id: list-services
    name: Lists services
    description: They show which security products run, and which services can be abused.
    severity: info
    attack: [T1007]
    match:
      any:
        - command: get-service
        - command: sc
          with: query|queryex|qc
        - command: tasklist
          with: /svc
        - command: get-wmiobject|get-ciminstance
          with: win32_service
    must_match: sc.exe query
    must_not_match: sc.exe stop Example

  - id: find-security-products
    name: Looks for security products
    description: Malware does this to avoid them or to turn them off.
    severity: low
    attack: [T1518.001]
    match:
      any:
        - uses: antivirusproduct|securitycenter2|antispywareproduct
        - command: get-process|get-service|findstr
          with:
            - [windefend, windows defender, microsoft defender, msmpeng*, wdnissvc, sense, mssense*, sysmon, sysmon64,
              csfalcon*, sentinelagent*, cbdefense, carbonblack, mcshield, mcafee*, savservice, sophos*, ekrn*, avp,
              cylance*, sepmasterservice, mbamservice*, securityhealthservice, wscsvc, virus, defender]
        - command: [get-mpcomputerstatus, get-mppreference, get-mpthreat*, get-netfirewallprofile, get-netfirewallrule,
            get-applockerpolicy]
        - command: fltmc
          without: unload
    must_match: Get-CimInstance -Namespace root/SecurityCenter2 AntiVirusProduct
    must_not_match: Get-CimInstance Win32_Battery

  - id: list-software
    name: Lists installed software
    description: An intruder looks for weak or valuable programs.
    severity: info
    attack: [T1518]
    match:
      any:
        - command: reg|get-itemproperty|get-childitem
          with: currentversion\uninstall|svcversion
          without: add|delete
        - command: get-wmiobject|get-ciminstance|wmic
          with: win32_product|product get
        - command: get-package
    must_match: Get-CimInstance Win32_Product
    must_not_match: Get-CimInstance Win32_Battery

  - id: query-registry
    name: Reads the registry
    description: It holds settings, installed software and sometimes passwords.
    severity: info
    attack: [T1012]
    match:
      any:
        - command: reg
          with: query
        - command: get-itemproperty|get-item|get-childitem|get-itempropertyvalue
          with: hklm|hkcu|hkcr|registry::*
    must_match: reg query HKLM\Software
    must_not_match: reg add HKCU\Software\Example

  - id: search-files
    name: Searches through folders
    description: An intruder looks for what is worth taking.
    severity: info
    attack: [T1083]
    match:
      any:
        - command: get-childitem|dir
          with: -recurse|/s
          without: hklm|hkcu|cert:*
        - command: tree
        - command: where
          with: /r
    must_match: Get-ChildItem C:\Users -Recurse
    must_not_match: Get-Item a.txt

  - id: password-policy
    name: Reads the password policy
    description: It tells how many guesses can be made without a lockout.
    severity: low
    attack: [T1201]
    match:
      any:
        - command: net|net1
          with: accounts
        - command: [get-addefaultdomainpasswordpolicy, get-domainpolicy*, get-adfinegrainedpasswordpolicy]
        - command: secedit
          with: /export
    must_match: net accounts /domain
    must_not_match: net use

  - id: list-group-policy
    name: Reads Group Policy
    description: It shows the domain's defences and its weak settings.
    severity: info
    attack: [T1615]
    match:
      command: gpresult|get-gpo|get-gporeport|get-domaingpo*|get-netgpo*
    must_match: gpresult /r
    must_not_match: gpupdate /force

  - id: system-time
    name: Reads the system's time zone or time source
    description: It hints at where the host is.
    severity: info
    attack: [T1124]
    match:
      any:
        - command: w32tm
          with: /tz|/query
        - command: net|net1
          with: time
        - command: get-timezone|tzutil
    must_match: w32tm /tz
    must_not_match: w32tm /resync

  - id: system-language
    name: Reads the system's language
    description: Some malware spares hosts in certain countries.
    severity: info
    attack: [T1614.001]
    match:
      any:
        - command: [get-winsystemlocale, get-winuserlanguagelist, get-culture, get-uiculture, get-winhomelocation,
            chcp]
        - command: reg
          with: [query, nls\language|control panel\international]
        - command: dism
          with: /get-intl
    must_match: Get-WinSystemLocale
    must_not_match: Set-WinSystemLocale en-GB

  - id: list-devices
    name: Lists attached devices, drives or drivers
    description: Removable drives and printers are ways to data and to other hosts.
    severity: info
    attack: [T1120]
    match:
      any:
        - command: get-pnpdevice|get-printer|driverquery
        - command: get-wmiobject|get-ciminstance
          with: win32_pnpentity|win32_usb*|win32_printer
        - command: fsutil
          with: fsinfo drives
    must_match: Get-PnpDevice
    must_not_match: Get-Date

  - id: list-disks
    name: Lists disks and volumes
    description: Ransomware does this to find all that it can encrypt.
    severity: info
    attack: [T1680]
    match:
      any:
        - command: get-volume|get-disk|get-psdrive|get-partition
        - command: get-wmiobject|get-ciminstance|wmic
          with: win32_logicaldisk|logicaldisk
    must_match: Get-Volume
    must_not_match: Get-Date

  - id: browser-history
    name: Reads a browser's bookmarks or history
    description: They show the user's internal sites and accounts.
    severity: medium
    attack: [T1217]
    match:
      any:
        - command: [get-childitem, dir, findstr, select-string, where, get-content, type, copy-item, copy, xcopy,
            robocopy, move-item, move]
          with: default\bookmarks|default\history|places.sqlite|opera*bookmarks
        - command: get-childitem|dir|where
          with: [bookmarks|favorites, -recurse|/s|/r]
        - command: get-browserdata
    must_match: Copy-Item "$folder\places.sqlite" a.db
    must_not_match: Copy-Item "$folder\notes.txt" a.txt

  - id: read-event-logs
    name: Reads event logs
    description: They show who logs on from where, and what has been noticed.
    severity: info
    attack: [T1654]
    match:
      any:
        - command: get-eventlog|get-winevent
        - command: wevtutil
          with: qe|el|epl|query-events|enum-logs
    must_match: Get-WinEvent -LogName Security
    must_not_match: Write-EventLog -LogName Application

  - id: list-windows
    name: Lists open windows
    description: Their titles show what the user is working on.
    severity: info
    attack: [T1010]
    match:
      any:
        - uses: getforegroundwindow|getwindowtext*
        - all:  # beside new memory, its callback is a way to start machine code
            - uses: enumwindows
            - not: {uses: '*virtualalloc*|*allocatevirtualmemory'}
    must_match: $api::GetForegroundWindow()
    must_not_match: $api::GetTickCount()

  - id: list-environment
    name: Lists the environment or other basic facts of the host
    description: They tell an intruder where the code has landed.
    severity: info
    attack: [T1082]
    match:
      any:
        - command: get-childitem|get-item
          with: 'env:'
        - command: bcdedit
          without: /set|/deletevalue
        - command: vssadmin
          with: list
    must_match: 'Get-ChildItem env:'
    must_not_match: Get-ChildItem C:\Data

  - id: search-directory
    name: Searches Active Directory through LDAP
    description: It shows the domain's accounts and computers to any user.
    severity: low
    attack: [T1087.002, T1018]
    match:
      type: adsisearcher|directorysearcher
    must_match: '[adsisearcher]''(name=example)'''
    must_not_match: '[regex]''(name=example)'''

  - id: ping-sweep
    name: Pings a host by its address
    description: Done over a range, this finds the hosts that are up.
    severity: low
    attack: [T1018]
    match:
      command: ping|test-connection
      with: 10.*.*.*|192.168.*|172.*.*.*
    must_match: ping 10.0.0.1
    must_not_match: ping host.example
