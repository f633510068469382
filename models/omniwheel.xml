<mujoco model="omniwheel">
  <!-- A three-wheeled omnidirectional robot, 0.2 m across and 1.5 kg; +x is forward. -->
  <compiler angle="degree"/>

  <!-- At a 20 ms step the robot rocks on its rollers. An elliptic cone grips alike at every heading. -->
  <option timestep="0.01" integrator="implicitfast" cone="elliptic"/>

  <custom>
    <!-- In m/s. Going faster saves little over half a metre, where starting and stopping take the time. -->
    <numeric name="cruise_speed" data="0.7"/>
  </custom>

  <default>
    <default class="omniwheel">
      <!-- A scene's floor has contype 1 and its walls contype 2. No part of the robot meets another. -->
      <geom contype="0" conaffinity="0" mass="0"/>
      <!-- The gain gives the robot's speed a lag of about 0.05 s. The torque stays just within a wheel's
           grip: with twice as much, random commands spin the wheels until the robot hops over. -->
      <velocity kv="0.04" ctrlrange="-22 22" forcerange="-0.17 0.17"/>
      <default class="visual">
        <geom group="2"/>
      </default>
      <default class="wheel">
        <!-- The armature is a geared motor's rotor. -->
        <joint axis="1 0 0" armature="2e-4"/>
        <geom type="cylinder" size="0.029 0.002" zaxis="1 0 0" mass="0.04" material="metal" group="2"/>
      </default>
      <default class="roller">
        <joint axis="0 1 0" armature="1e-6" damping="1e-6"/>
        <!-- Six such barrels, 0.028 from the axle, make a rim of radius 0.04 that is round to 0.2 mm. -->
        <geom type="ellipsoid" size="0.012 0.0237 0.012" mass="0.01" conaffinity="1" material="rubber"/>
      </default>
      <default class="bumper">
        <!-- A frictionless sphere, drawn as its equator. A wall pushes it level and through the centre
             of mass, so the robot neither climbs, tips nor spins. -->
        <geom type="sphere" size="0.1" conaffinity="2" condim="1" priority="1" group="3"/>
      </default>
    </default>
  </default>

  <asset>
    <material name="shell" rgba="0.93 0.94 0.95 1" specular="0.4"/>
    <material name="accent" rgba="0.95 0.45 0.1 1"/>
    <material name="metal" rgba="0.6 0.63 0.68 1" specular="0.8"/>
    <material name="rubber" rgba="0.13 0.14 0.16 1" specular="0.2"/>
  </asset>

  <worldbody>
    <body name="base" pos="0 0 0.04" childclass="omniwheel">
      <freejoint name="base"/>
      <geom name="bumper" class="bumper"/>
      <geom name="chassis" class="visual" type="cylinder" size="0.05 0.022" mass="1.2" material="shell"/>
      <geom name="lid" class="visual" type="ellipsoid" size="0.05 0.05 0.018" pos="0 0 0.022" material="shell"/>
      <geom name="visor" class="visual" type="ellipsoid" size="0.02 0.028 0.01" pos="0.028 0 0.028" euler="0 25 0"
        material="rubber"/>
      <replicate count="24" euler="0 0 15" sep="_">
        <geom name="ring" class="visual" type="capsule" size="0.005" fromto="0.0942 -0.0124 0 0.0942 0.0124 0"
          material="accent"/>
      </replicate>

      <!-- wheel_0 is at the front left, wheel_1 at the back, wheel_2 at the front right. Axles point outward. -->
      <replicate count="3" euler="0 0 120" sep="_">
        <geom name="strut" class="visual" type="box" size="0.023 0.008 0.003" pos="0.071 0 0" material="shell"/>
        <frame euler="0 0 60">
          <geom name="motor" class="visual" type="cylinder" size="0.011" fromto="0.04 0 0 0.08 0 0" material="metal"/>
          <body name="wheel" pos="0.07 0 0">
            <joint name="wheel" class="wheel"/>
            <geom name="hub" class="wheel"/>
            <!-- Two staggered rows of three rollers. -->
            <replicate count="3" euler="120 0 0" sep="_">
              <body name="inner_roller" pos="-0.005 0 -0.028" childclass="roller">
                <joint name="inner_roller"/>
                <geom name="inner_roller"/>
              </body>
              <body name="outer_roller" pos="0.005 0 0.028" childclass="roller">
                <joint name="outer_roller"/>
                <geom name="outer_roller"/>
              </body>
            </replicate>
          </body>
        </frame>
      </replicate>
    </body>
  </worldbody>

  <actuator>
    <!-- Replicated with its joint, as wheel_0 to wheel_2. -->
    <velocity name="wheel" joint="wheel" class="omniwheel"/>
  </actuator>

  <keyframe>
    <key name="home" qpos="0 0 0.04 1 0 0 0  0 0 0 0 0 0 0  0 0 0 0 0 0 0  0 0 0 0 0 0 0" ctrl="0 0 0"/>
  </keyframe>
</mujoco>
