<?xml version="1.0" encoding="UTF-8"?>
<!-- For a controller on Foxy: it is reached by UDP and never through shared memory.
     Fast DDS 2.1 goes on writing to the shared memory of a process that froze and was killed, and not to its successor's. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="concattrk_controller" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList><locator><udpv4/></locator></defaultUnicastLocatorList>
      <builtin>
        <metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
        <metatrafficMulticastLocatorList>
          <locator><udpv4><address>239.255.0.1</address></udpv4></locator>
        </metatrafficMulticastLocatorList>
      </builtin>
    </rtps>
  </participant>
</profiles>
