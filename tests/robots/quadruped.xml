<mujoco model="quadruped">
  <!-- A 1 kg dog: geared motors, unnamed and out of joint order; degrees; no keyframe; a scene of its own. -->
  <option timestep="0.001" integrator="RK4"/>
  <default>
    <joint axis="0 1 0" damping="0.005"/>
    <geom type="capsule" size="0.008" mass="0.03" friction="0.6" rgba="0.8 0.6 0.3 1"/>
    <motor ctrlrange="-1 1" gear="0.9"/>
  </default>
  <asset>
    <texture type="skybox" builtin="flat" rgb1="0 0 0" width="8" height="8"/>
  </asset>
  <worldbody>
    <light pos="0 0 2"/>
    <geom name="floor" type="plane" size="5 5 0.1" pos="0 0 -0.2"/>
    <body name="ball" pos="1 0 0">
      <freejoint/>
      <geom name="ball" type="sphere" size="0.05"/>
    </body>
    <body pos="0.3 0.2 0.1">
      <freejoint/>
      <geom type="box" size="0.1 0.045 0.02" mass="0.72"/>
      <body name="head" pos="0.12 0 0.03">
        <geom type="sphere" size="0.025" mass="0.04"/>
      </body>
      <body pos="0.085 0.058 0">
        <joint name="fl_hip" range="-50 70"/>
        <geom fromto="0 0 0 -0.04 0 -0.05"/>
        <body pos="-0.04 0 -0.05">
          <joint name="fl_knee" range="-60 60"/>
          <geom fromto="0 0 0 0.04 0 -0.05"/>
        </body>
      </body>
      <body pos="0.085 -0.058 0">
        <joint name="fr_hip" axis="0 -1 0" range="-70 50"/>
        <geom fromto="0 0 0 -0.04 0 -0.05"/>
        <body pos="-0.04 0 -0.05">
          <joint name="fr_knee" range="-60 60"/>
          <geom fromto="0 0 0 0.04 0 -0.05"/>
        </body>
      </body>
      <body pos="-0.085 0.058 0">
        <joint name="hl_hip" range="-50 70"/>
        <geom fromto="0 0 0 -0.04 0 -0.05"/>
        <body pos="-0.04 0 -0.05">
          <joint name="hl_knee" range="-60 60"/>
          <geom fromto="0 0 0 0.04 0 -0.05"/>
        </body>
      </body>
      <body pos="-0.085 -0.058 0">
        <joint name="hr_hip" axis="0 -1 0" range="-70 50"/>
        <geom fromto="0 0 0 -0.04 0 -0.05"/>
        <body pos="-0.04 0 -0.05">
          <joint name="hr_knee" range="-60 60"/>
          <geom fromto="0 0 0 0.04 0 -0.05"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="hr_knee" gear="-0.7"/>
    <motor joint="fl_knee" gear="-0.7"/>
    <motor joint="hl_knee" gear="-0.7"/>
    <motor joint="fr_knee" gear="-0.7"/>
    <motor joint="fr_hip"/>
    <motor joint="hr_hip"/>
    <motor joint="fl_hip"/>
    <motor joint="hl_hip"/>
  </actuator>
  <sensor>
    <framepos objtype="body" objname="ball"/>
    <jointpos joint="fl_hip"/>
  </sensor>
</mujoco>
